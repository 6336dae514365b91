// CUDA's builtin variables and intrinsics. Clang ships most of the functions, in headers that need no toolkit.
#pragma once

#ifndef __CUDACC__
#define __CUDACC__
#endif
#define CUDA_VERSION __RADDLE_CUDA_VERSION
#define CUDART_VERSION __RADDLE_CUDA_VERSION
// The include guards of the headers that nvcc includes unasked, which other headers test.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __HOST_DEFINES_H__
#define __VECTOR_FUNCTIONS_H__
#define __VECTOR_TYPES_H__
#define __builtin_align__(bytes) __align__(bytes)
#define __RADDLE_API(name) cuda##name

#define __RADDLE_SPECIAL(name, register)                                                              \
  __RADDLE_REGISTERS(name, __nvvm_read_ptx_sreg_##register##_x(), __nvvm_read_ptx_sreg_##register##_y(), \
                     __nvvm_read_ptx_sreg_##register##_z())
__RADDLE_SPECIAL(threadIdx, tid)
__RADDLE_SPECIAL(blockIdx, ctaid)
__RADDLE_SPECIAL(blockDim, ntid)
__RADDLE_SPECIAL(gridDim, nctaid)
__device__ const int warpSize = 32;
typedef unsigned __raddle_lanes;

// Clang's headers expect these of the toolkit and the C library.
typedef unsigned cuuint32_t;
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
#define __RADDLE_SPACE(Name, name, number)                                                                       \
  __RADDLE_INLINE unsigned __is##Name(const void *pointer) { return __nvvm_isspacep_##name(pointer); }           \
  __RADDLE_INLINE size_t __raddle_to_##name(const void *pointer) {                                               \
    return (size_t)(const __attribute__((address_space(number))) void *)pointer;                                 \
  }                                                                                                              \
  __RADDLE_INLINE void *__raddle_from_##name(size_t address) {                                                   \
    return (void *)(__attribute__((address_space(number))) void *)address;                                       \
  }
__RADDLE_SPACE(Global, global, 1) __RADDLE_SPACE(Shared, shared, 3)
__RADDLE_SPACE(Constant, const, 4) __RADDLE_SPACE(Local, local, 5)
__RADDLE_INLINE size_t __cvta_generic_to_global(const void *pointer) { return __raddle_to_global(pointer); }
__RADDLE_INLINE size_t __cvta_generic_to_shared(const void *pointer) { return __raddle_to_shared(pointer); }
__RADDLE_INLINE size_t __cvta_generic_to_constant(const void *pointer) { return __raddle_to_const(pointer); }
__RADDLE_INLINE size_t __cvta_generic_to_local(const void *pointer) { return __raddle_to_local(pointer); }
__RADDLE_INLINE void *__cvta_global_to_generic(size_t address) { return __raddle_from_global(address); }
__RADDLE_INLINE void *__cvta_shared_to_generic(size_t address) { return __raddle_from_shared(address); }
__RADDLE_INLINE void *__cvta_constant_to_generic(size_t address) { return __raddle_from_const(address); }
__RADDLE_INLINE void *__cvta_local_to_generic(size_t address) { return __raddle_from_local(address); }

#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_intrinsics.h>

#include "extensions.h"

#if __CUDA_ARCH__ >= 700
template <class T> __RADDLE_INLINE unsigned __match_any_sync(unsigned lanes, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return sizeof value > 4 ? __match64_any_sync(lanes, bits) : __match32_any_sync(lanes, bits);
}
#endif

#define __RADDLE_DOT_PRODUCT(Word, Bytes)                                  \
  __RADDLE_INLINE Word __dp4a(Bytes a, Bytes b, Word sum) {                \
    return (unsigned)sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;  \
  }                                                                        \
  __RADDLE_INLINE Word __dp4a(Word a, Word b, Word sum) {                  \
    return __dp4a(__builtin_bit_cast(Bytes, a), __builtin_bit_cast(Bytes, b), sum); \
  }
__RADDLE_DOT_PRODUCT(int, char4)
__RADDLE_DOT_PRODUCT(unsigned, uchar4)

// These order one launch after another, and each launch is checked alone.
__RADDLE_INLINE void cudaGridDependencySynchronize() {}
__RADDLE_INLINE void cudaTriggerProgrammaticLaunchCompletion() {}

__RADDLE_INLINE void __nanosleep(unsigned) {}

// From `cuda_pipeline.h`. The copy may happen at any time until the wait.
__RADDLE_EXTERN void __raddle_copy_async(void *to, const void *from, size_t bytes, size_t supplied);
__RADDLE_EXTERN void __raddle_commit_copies();
__RADDLE_EXTERN void __raddle_wait_copies(size_t kept);
__RADDLE_INLINE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
  __raddle_copy_async(to, from, bytes, bytes - zeros);
}
__RADDLE_INLINE void __pipeline_commit() { __raddle_commit_copies(); }
#define __pipeline_wait_prior(kept) __raddle_wait_copies(kept)
