// Includes a real toolkit's runtime, and adds what nvcc has and clang's adapter for it lacks.
#pragma once

#define __RADDLE_TOOLKIT
#ifdef __HIP__
#include <__clang_hip_runtime_wrapper.h>
#include <hip/hip_runtime.h>
#include "annotations.h"
#else
#include "relaxed.h"
#include <__clang_cuda_runtime_wrapper.h>
#include "annotations.h"
#include "extensions.h"

// libcu++ and CUB choose their compiler's builtins once, here, before the macros of nvcc are defined.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
#if __has_include(<nv/target>)
#include <nv/target>
#endif

#include <math.h>
#include <time.h>
#endif
