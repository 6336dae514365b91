// The C++ overloads of the C functions that clang's headers define.
#pragma once

#define __RADDLE_STANDARD(name) namespace std { using ::name; }
#define __RADDLE_UNARY(name)                                                  \
  static __RADDLE_INLINE float name(float x) { return name##f(x); }           \
  static __RADDLE_INLINE double name(int x) { return name((double)x); }       \
  static __RADDLE_INLINE double name(unsigned x) { return name((double)x); }  \
  __RADDLE_STANDARD(name)

// Mixed operands are promoted to double, as in the standard library, except a float with an int.
#define __RADDLE_BINARY(name)                                                             \
  static __RADDLE_INLINE float name(float a, float b) { return name##f(a, b); }           \
  static __RADDLE_INLINE double name(float a, double b) { return name((double)a, b); }    \
  static __RADDLE_INLINE double name(double a, float b) { return name(a, (double)b); }    \
  static __RADDLE_INLINE float name(float a, int b) { return name##f(a, b); }             \
  static __RADDLE_INLINE float name(int a, float b) { return name##f(a, b); }             \
  static __RADDLE_INLINE double name(double a, int b) { return name(a, (double)b); }      \
  static __RADDLE_INLINE double name(int a, double b) { return name((double)a, b); }      \
  static __RADDLE_INLINE double name(int a, int b) { return name((double)a, (double)b); } \
  __RADDLE_STANDARD(name)

__RADDLE_UNARY(acos) __RADDLE_UNARY(acosh) __RADDLE_UNARY(asin) __RADDLE_UNARY(asinh) __RADDLE_UNARY(atan)
__RADDLE_UNARY(atanh) __RADDLE_UNARY(cbrt) __RADDLE_UNARY(ceil) __RADDLE_UNARY(cos) __RADDLE_UNARY(cosh)
__RADDLE_UNARY(erf) __RADDLE_UNARY(erfc) __RADDLE_UNARY(exp) __RADDLE_UNARY(exp2) __RADDLE_UNARY(expm1)
__RADDLE_UNARY(fabs) __RADDLE_UNARY(floor) __RADDLE_UNARY(lgamma) __RADDLE_UNARY(log) __RADDLE_UNARY(log10)
__RADDLE_UNARY(log1p) __RADDLE_UNARY(log2) __RADDLE_UNARY(nearbyint) __RADDLE_UNARY(rint) __RADDLE_UNARY(round)
__RADDLE_UNARY(rsqrt) __RADDLE_UNARY(sin) __RADDLE_UNARY(sinh) __RADDLE_UNARY(sqrt) __RADDLE_UNARY(tan)
__RADDLE_UNARY(tanh) __RADDLE_UNARY(tgamma) __RADDLE_UNARY(trunc)
__RADDLE_BINARY(atan2) __RADDLE_BINARY(copysign) __RADDLE_BINARY(fmax) __RADDLE_BINARY(fmin) __RADDLE_BINARY(fmod)
__RADDLE_BINARY(hypot) __RADDLE_BINARY(pow) __RADDLE_BINARY(remainder)

static __RADDLE_INLINE float abs(float x) { return fabsf(x); }
static __RADDLE_INLINE double abs(double x) { return fabs(x); }
static __RADDLE_INLINE long abs(long x) { return labs(x); }
static __RADDLE_INLINE long long abs(long long x) { return llabs(x); }
static __RADDLE_INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
static __RADDLE_INLINE float frexp(float x, int *exponent) { return frexpf(x, exponent); }
static __RADDLE_INLINE float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
static __RADDLE_INLINE float modf(float x, float *whole) { return modff(x, whole); }
static __RADDLE_INLINE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
static __RADDLE_INLINE float saturate(float x) { return __saturatef(x); }
__RADDLE_STANDARD(abs) __RADDLE_STANDARD(fma) __RADDLE_STANDARD(frexp) __RADDLE_STANDARD(ldexp) __RADDLE_STANDARD(modf)

#define __RADDLE_CLASS(name)                                                   \
  static __RADDLE_INLINE bool name(float x) { return __builtin_##name(x); }    \
  static __RADDLE_INLINE bool name(double x) { return __builtin_##name(x); }   \
  __RADDLE_STANDARD(name)
__RADDLE_CLASS(isfinite) __RADDLE_CLASS(isinf) __RADDLE_CLASS(isnan) __RADDLE_CLASS(signbit)

// Clang's header for HIP has all of these, and the one for CUDA only those of `int`.
#ifndef __HIP__
#define __RADDLE_EXTREMES(Result, A, B, lesser, greater)                         \
  static __RADDLE_INLINE Result min(A a, B b) { return lesser(a, b); }           \
  static __RADDLE_INLINE Result max(A a, B b) { return greater(a, b); }
#define __RADDLE_MIXED_EXTREMES(Result, Other, lesser, greater)                  \
  __RADDLE_EXTREMES(Result, Result, Result, lesser, greater)                     \
  __RADDLE_EXTREMES(Result, Result, Other, lesser, greater)                      \
  __RADDLE_EXTREMES(Result, Other, Result, lesser, greater)
__RADDLE_EXTREMES(long, long, long, llmin, llmax)
__RADDLE_EXTREMES(long long, long long, long long, llmin, llmax)
__RADDLE_EXTREMES(float, float, float, fminf, fmaxf)
__RADDLE_MIXED_EXTREMES(unsigned, int, umin, umax)
__RADDLE_MIXED_EXTREMES(unsigned long, long, ullmin, ullmax)
__RADDLE_MIXED_EXTREMES(unsigned long long, long long, ullmin, ullmax)
__RADDLE_MIXED_EXTREMES(double, float, fmin, fmax)
#endif

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define CUDART_INF_F INFINITY
#define CUDART_INF (__builtin_inf())
#define CUDART_NAN_F NAN
#define CUDART_PI M_PI
#define CUDART_PI_F ((float)M_PI)
