// The atomic functions. Clang's own are sequentially consistent, which would order what these relaxed ones do not.
//
// None has a body: src/intrinsics/hints reads the operation, the scope and the type from each name.
#pragma once

#ifndef __RADDLE_SCOPES
#define __RADDLE_SCOPES(name, T, ...)          \
  __device__ T name(T *, __VA_ARGS__);         \
  __device__ T name##_block(T *, __VA_ARGS__); \
  __device__ T name##_system(T *, __VA_ARGS__);
#endif

#define __RADDLE_ARITHMETIC_ATOMICS(T)                                     \
  __RADDLE_SCOPES(atomicAdd, T, T) __RADDLE_SCOPES(atomicSub, T, T)        \
  __RADDLE_SCOPES(atomicExch, T, T) __RADDLE_SCOPES(atomicCAS, T, T, T)

#define __RADDLE_INTEGER_ATOMICS(T)                                        \
  __RADDLE_ARITHMETIC_ATOMICS(T)                                           \
  __RADDLE_SCOPES(atomicMin, T, T) __RADDLE_SCOPES(atomicMax, T, T)        \
  __RADDLE_SCOPES(atomicAnd, T, T) __RADDLE_SCOPES(atomicOr, T, T) __RADDLE_SCOPES(atomicXor, T, T)

__RADDLE_INTEGER_ATOMICS(int)
__RADDLE_INTEGER_ATOMICS(unsigned)
__RADDLE_INTEGER_ATOMICS(long long)
__RADDLE_INTEGER_ATOMICS(unsigned long long)
__RADDLE_ARITHMETIC_ATOMICS(float)
__RADDLE_ARITHMETIC_ATOMICS(double)
__RADDLE_SCOPES(atomicInc, unsigned, unsigned)
__RADDLE_SCOPES(atomicDec, unsigned, unsigned)
__RADDLE_SCOPES(atomicCAS, unsigned short, unsigned short, unsigned short)
#ifdef __HIP__
__RADDLE_INTEGER_ATOMICS(unsigned long)
__RADDLE_SCOPES(atomicMin, float, float) __RADDLE_SCOPES(atomicMax, float, float)
__RADDLE_SCOPES(atomicMin, double, double) __RADDLE_SCOPES(atomicMax, double, double)
#endif
