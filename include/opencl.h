// What an OpenCL driver adds to the builtins that clang declares.
#pragma once

#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__
#endif

// The type of `cl_ext_atomic_counters_32`.
#define counter32_t volatile __global unsigned int *

#include "annotations.h"
