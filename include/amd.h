// HIP's builtin variables and intrinsics on AMD's hardware. Clang ships the maths.
#pragma once

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#define __RADDLE_API(name) hip##name

#undef __launch_bounds__
#define __RADDLE_FIRST(first, ...) first
#define __launch_bounds__(...) __attribute__((amdgpu_flat_work_group_size(1, __RADDLE_FIRST(__VA_ARGS__))))

#define __RADDLE_SPECIAL(name, function) __RADDLE_REGISTERS(name, function(0), function(1), function(2))
__RADDLE_EXTERN size_t __ockl_get_local_id(unsigned), __ockl_get_group_id(unsigned);
__RADDLE_EXTERN size_t __ockl_get_local_size(unsigned), __ockl_get_num_groups(unsigned);
__RADDLE_SPECIAL(threadIdx, __ockl_get_local_id)
__RADDLE_SPECIAL(blockIdx, __ockl_get_group_id)
__RADDLE_SPECIAL(blockDim, __ockl_get_local_size)
__RADDLE_SPECIAL(gridDim, __ockl_get_num_groups)
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
// The size follows the launch, except in a constant expression, which gets this one.
#ifndef __RADDLE_WARP_SIZE
#if defined(__GFX6__) || defined(__GFX7__) || defined(__GFX8__) || defined(__GFX9__)
#define __RADDLE_WARP_SIZE 64
#else
#define __RADDLE_WARP_SIZE 32
#endif
#endif
__RADDLE_EXTERN int __raddle_warp_size();
struct __raddle_warp {
  __RADDLE_INLINE constexpr operator int() const {
    return __builtin_is_constant_evaluated() ? __RADDLE_WARP_SIZE : __raddle_warp_size();
  }
};
__device__ constexpr __raddle_warp warpSize{};
typedef unsigned long long __raddle_lanes;

#define HIP_DYNAMIC_SHARED(T, name) extern __shared__ T name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) (kernel)<<<grid, block, bytes, stream>>>(__VA_ARGS__)

#include <__clang_hip_libdevice_declares.h>
#include <__clang_hip_math.h>

__RADDLE_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__RADDLE_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__RADDLE_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
__RADDLE_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__RADDLE_EXTERN int __raddle_count_block(bool);
__RADDLE_EXTERN void __raddle_sync_lanes(__raddle_lanes);
__RADDLE_EXTERN int __raddle_shuffle(int value, int lane);
__RADDLE_EXTERN __raddle_lanes __raddle_ballot(bool);
__RADDLE_EXTERN unsigned __raddle_lane();

__RADDLE_INLINE int __syncthreads_count(int holds) { return __syncthreads(), __raddle_count_block(holds); }
__RADDLE_INLINE int __syncthreads_or(int holds) { return __syncthreads_count(holds) != 0; }
__RADDLE_INLINE int __syncthreads_and(int holds) { return __syncthreads_count(!holds) == 0; }
__RADDLE_INLINE void __syncwarp(__raddle_lanes lanes = ~0ull) { __raddle_sync_lanes(lanes); }

__RADDLE_INLINE unsigned __lane_id() { return __raddle_lane(); }
__RADDLE_INLINE __raddle_lanes __ballot(int holds) { return __raddle_ballot(holds); }
__RADDLE_INLINE __raddle_lanes __activemask() { return __ballot(1); }
__RADDLE_INLINE __raddle_lanes __ballot_sync(__raddle_lanes lanes, int holds) { return __ballot(holds) & lanes; }
__RADDLE_INLINE int __any(int holds) { return __ballot(holds) != 0; }
__RADDLE_INLINE int __all(int holds) { return __ballot(!holds) == 0; }
__RADDLE_INLINE int __any_sync(__raddle_lanes lanes, int holds) { return __ballot_sync(lanes, holds) != 0; }
__RADDLE_INLINE int __all_sync(__raddle_lanes lanes, int holds) { return __ballot_sync(lanes, !holds) == 0; }

// Reads the lane at `position` in this lane's segment, or this lane itself if that is outside the segment.
template <class T> __RADDLE_INLINE T __raddle_exchange(T value, int position, int width) {
  int lane = __lane_id(), words[2] = {};
  int source = (unsigned)position < width ? (lane & -width) + position : lane;
  __builtin_memcpy(words, &value, sizeof value);
  words[0] = __raddle_shuffle(words[0], source);
  if (sizeof value > 4) words[1] = __raddle_shuffle(words[1], source);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

#define __RADDLE_SHUFFLE(name, position)                                                                     \
  template <class T> __RADDLE_INLINE T name(T value, int operand, int width = warpSize) {                    \
    int own = __lane_id() & (width - 1);                                                                     \
    return __raddle_exchange(value, position, width);                                                        \
  }                                                                                                          \
  template <class T> __RADDLE_INLINE T name##_sync(__raddle_lanes, T value, int operand, int width = warpSize) { \
    return name(value, operand, width);                                                                      \
  }
__RADDLE_SHUFFLE(__shfl, operand & (width - 1))
__RADDLE_SHUFFLE(__shfl_up, own - operand)
__RADDLE_SHUFFLE(__shfl_down, own + operand)
// A lane may read an earlier segment, but not a later one.
template <class T> __RADDLE_INLINE T __shfl_xor(T value, int flipped, int width = warpSize) {
  int lane = __lane_id();
  return __raddle_exchange(value, (lane ^ flipped) < (lane & -width) + width ? lane ^ flipped : lane, warpSize);
}
template <class T> __RADDLE_INLINE T __shfl_xor_sync(__raddle_lanes, T value, int flipped, int width = warpSize) {
  return __shfl_xor(value, flipped, width);
}

template <class T> __RADDLE_INLINE T __ldg(const T *pointer) { return *pointer; }
__RADDLE_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__RADDLE_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__RADDLE_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__RADDLE_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__RADDLE_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__RADDLE_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__RADDLE_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__RADDLE_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__RADDLE_INLINE int __mul24(unsigned a, unsigned b) { return (unsigned)((int)(a << 8) >> 8) * ((int)(b << 8) >> 8); }
__RADDLE_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__RADDLE_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
__RADDLE_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__RADDLE_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__RADDLE_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__RADDLE_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__RADDLE_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__RADDLE_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__RADDLE_INLINE int __float2int_rn(float x) { return __builtin_rintf(x); }
__RADDLE_INLINE int __float2int_rz(float x) { return x; }
__RADDLE_INLINE long long clock64() { return __raddle_unknown(); }
static __RADDLE_INLINE long clock() { return __raddle_unknown(); }
static __RADDLE_INLINE void abort() { __builtin_trap(); }
static __RADDLE_INLINE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
static __RADDLE_INLINE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
