// Stands in for the CUDA or HIP toolkit. It is included before the user's file.
//
// Only the device's half of the file is compiled, so host functions need declarations and nothing more.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#ifdef __RADDLE_HOST_HALF
#define __managed__ __attribute__((device, section("raddle_managed")))
#else
#define __managed__ __attribute__((device))
#endif
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...) __attribute__((cluster_dims(__VA_ARGS__)))
#define __grid_constant__
#define __maxnreg__(registers)

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#ifndef NULL
#define NULL __null
#endif
#include <float.h>
#include <limits.h>

#include "annotations.h"
#include "vectors.h"
#ifdef __HIP__
#include "amd.h"
#else
#include "nvidia.h"
#endif
#include "atomics.h"
#include "groups.h"
#include "host.h"
#include "maths.h"
#include "random.h"
#include "textures.h"
#include "vector_maths.h"

extern "C" __device__ int printf(const char *, ...);
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);

// The functions behind `assert` in the C libraries of Linux and macOS.
static __RADDLE_INLINE void __assert_fail(const char *, const char *, unsigned, const char *) { __builtin_trap(); }
static __RADDLE_INLINE void __assert_rtn(const char *, const char *, int, const char *) { __builtin_trap(); }
#ifdef NDEBUG
#define assert(holds) ((void)0)
#else
#define assert(holds) ((holds) ? (void)0 : __builtin_trap())
#endif
