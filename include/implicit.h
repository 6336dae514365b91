// The standard headers that nvcc includes unasked. They are slow to parse, so only a file that fails without them
// gets them.
#pragma once

#if __has_include(<stdlib.h>)
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif
#if __has_include(<utility>)
#include <new>
#include <utility>
#endif
