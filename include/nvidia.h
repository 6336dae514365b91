// CUDA's builtin variables and intrinsics. Clang ships most of the functions, in headers that need no toolkit.
#pragma once

#ifndef __CUDACC__
#define __CUDACC__
#endif
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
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

#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_intrinsics.h>

template <class T> __RADDLE_INLINE unsigned __match_any_sync(unsigned lanes, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return sizeof value > 4 ? __match64_any_sync(lanes, bits) : __match32_any_sync(lanes, bits);
}

// A hint to the cache changes nothing that is checked. Clang has a few of these, for the built-in types.
#define __RADDLE_HINTED_LOAD(name) template <class T> __RADDLE_INLINE T name(const T *from) { return *from; }
#define __RADDLE_HINTED_STORE(name) \
  template <class T, class Value> __RADDLE_INLINE void name(T *to, Value value) { *to = value; }
__RADDLE_HINTED_LOAD(__ldca) __RADDLE_HINTED_LOAD(__ldcg) __RADDLE_HINTED_LOAD(__ldcs) __RADDLE_HINTED_LOAD(__ldcv)
__RADDLE_HINTED_LOAD(__ldlu)
__RADDLE_HINTED_STORE(__stcg) __RADDLE_HINTED_STORE(__stcs) __RADDLE_HINTED_STORE(__stwb) __RADDLE_HINTED_STORE(__stwt)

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
__RADDLE_INLINE size_t __cvta_generic_to_shared(const void *pointer) {
  return (size_t)(const __attribute__((address_space(3))) void *)pointer;
}

// From `cuda_pipeline.h`. The copy may happen at any time until the wait.
__RADDLE_EXTERN void __raddle_copy_async(void *to, const void *from, size_t bytes, size_t supplied);
__RADDLE_EXTERN void __raddle_wait_copies(size_t kept);
__RADDLE_INLINE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
  __raddle_copy_async(to, from, bytes, bytes - zeros);
}
__RADDLE_INLINE void __pipeline_commit() { __nvvm_cp_async_commit_group(); }
#define __pipeline_wait_prior(kept) __raddle_wait_copies(kept)
