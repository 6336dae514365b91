// The 16-bit floats. Each operation is computed as a `float` and rounded.
#pragma once

#define __RADDLE_HALF_OPERATOR(H, H2, op, name)                                           \
  __RADDLE_ANYWHERE H operator op(H a, H b) { return (float)a op (float)b; }              \
  __RADDLE_ANYWHERE H2 operator op(H2 a, H2 b) { return {a.x op b.x, a.y op b.y}; }       \
  __RADDLE_ANYWHERE H &operator op##=(H &a, H b) { return a = a op b; }                   \
  __RADDLE_ANYWHERE H2 &operator op##=(H2 &a, H2 b) { return a = a op b; }                \
  __RADDLE_ANYWHERE H name(H a, H b) { return a op b; }                                   \
  __RADDLE_ANYWHERE H2 name##2(H2 a, H2 b) { return a op b; }

#define __RADDLE_HALF_COMPARISON(H, op, name)                                             \
  __RADDLE_ANYWHERE bool operator op(H a, H b) { return (float)a op (float)b; }           \
  __RADDLE_ANYWHERE bool name(H a, H b) { return a op b; }                                \
  __RADDLE_ANYWHERE H##2 name##2(H##2 a, H##2 b) { return {a.x op b.x, a.y op b.y}; }     \
  __RADDLE_ANYWHERE unsigned name##2_mask(H##2 a, H##2 b) { return (a.x op b.x) * 0xffffu | (a.y op b.y) * 0xffff0000u; }

#define __RADDLE_HALF_FUNCTION(H, name)                                                   \
  __RADDLE_INLINE H h##name(H a) { return name##f(a); }                                   \
  __RADDLE_INLINE H##2 h2##name(H##2 a) { return {h##name(a.x), h##name(a.y)}; }

// `word` is how the names of conversions spell the type, and `Native` is clang's type for it.
#define __RADDLE_HALF(H, word, Native)                                                                            \
  struct H##_raw { unsigned short x; };                                                                           \
  struct __align__(4) H##2_raw { unsigned short x, y; };                                                          \
  struct H {                                                                                                      \
    Native value;                                                                                                 \
    H() = default;                                                                                                \
    __RADDLE_ANYWHERE H(H##_raw bits) : value(__builtin_bit_cast(Native, bits)) {}                                \
    __RADDLE_ANYWHERE operator H##_raw() const { return __builtin_bit_cast(H##_raw, value); }                     \
    template <class __Number, int = sizeof(char[__is_arithmetic(__Number) ? 1 : -1])>                             \
    __RADDLE_ANYWHERE H(__Number from) : value((float)from) {}                                                    \
    __RADDLE_ANYWHERE operator float() const { return value; }                                                    \
  };                                                                                                              \
  struct __align__(4) H##2 {                                                                                      \
    H x, y;                                                                                                       \
    H##2() = default;                                                                                             \
    __RADDLE_ANYWHERE H##2(H x, H y) : x(x), y(y) {}                                                              \
    __RADDLE_ANYWHERE H##2(H##2_raw bits) : x(H##_raw{bits.x}), y(H##_raw{bits.y}) {}                             \
  };                                                                                                              \
  __RADDLE_HALF_OPERATOR(H, H##2, +, __hadd) __RADDLE_HALF_OPERATOR(H, H##2, -, __hsub)                           \
  __RADDLE_HALF_OPERATOR(H, H##2, *, __hmul) __RADDLE_HALF_OPERATOR(H, H##2, /, __hdiv)                           \
  __RADDLE_HALF_COMPARISON(H, ==, __heq) __RADDLE_HALF_COMPARISON(H, !=, __hne)                                   \
  __RADDLE_HALF_COMPARISON(H, <, __hlt) __RADDLE_HALF_COMPARISON(H, <=, __hle)                                    \
  __RADDLE_HALF_COMPARISON(H, >, __hgt) __RADDLE_HALF_COMPARISON(H, >=, __hge)                                    \
  __RADDLE_ANYWHERE H operator-(H a) { return -(float)a; }                                                        \
  __RADDLE_ANYWHERE H __hneg(H a) { return -a; }                                                                  \
  __RADDLE_ANYWHERE H __hfma(H a, H b, H c) { return (float)a * (float)b + (float)c; }                            \
  __RADDLE_ANYWHERE H##2 __hfma2(H##2 a, H##2 b, H##2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
  __RADDLE_ANYWHERE H __hmax(H a, H b) { return __builtin_fmaxf(a, b); }                                          \
  __RADDLE_ANYWHERE H __hmin(H a, H b) { return __builtin_fminf(a, b); }                                          \
  __RADDLE_ANYWHERE H __habs(H a) { return __builtin_fabsf(a); }                                                  \
  __RADDLE_ANYWHERE H##2 __hmax2(H##2 a, H##2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }                 \
  __RADDLE_ANYWHERE H##2 __hmin2(H##2 a, H##2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }                 \
  __RADDLE_ANYWHERE H##2 __habs2(H##2 a) { return {__habs(a.x), __habs(a.y)}; }                                   \
  __RADDLE_ANYWHERE H##2 operator-(H##2 a) { return {-a.x, -a.y}; }                                               \
  __RADDLE_ANYWHERE H##2 __hneg2(H##2 a) { return -a; }                                                           \
  __RADDLE_ANYWHERE bool __hisnan(H a) { return a != a; }                                                         \
  __RADDLE_HALF_FUNCTION(H, exp) __RADDLE_HALF_FUNCTION(H, exp2) __RADDLE_HALF_FUNCTION(H, log)                   \
  __RADDLE_HALF_FUNCTION(H, log2) __RADDLE_HALF_FUNCTION(H, sqrt) __RADDLE_HALF_FUNCTION(H, rsqrt)                \
  __RADDLE_HALF_FUNCTION(H, sin) __RADDLE_HALF_FUNCTION(H, cos) __RADDLE_HALF_FUNCTION(H, tanh)                   \
  __RADDLE_HALF_FUNCTION(H, floor) __RADDLE_HALF_FUNCTION(H, ceil) __RADDLE_HALF_FUNCTION(H, rint)                \
  __RADDLE_ANYWHERE H __int2##word##_rn(int a) { return a; }                                                      \
  __RADDLE_ANYWHERE H __low2##word(H##2 a) { return a.x; }                                                        \
  __RADDLE_ANYWHERE H __high2##word(H##2 a) { return a.y; }                                                       \
  __RADDLE_ANYWHERE H##2 __##word##2##word##2(H a) { return {a, a}; }                                             \
  __RADDLE_ANYWHERE H##2 __low2##word##2(H##2 a) { return {a.x, a.x}; }                                           \
  __RADDLE_ANYWHERE H##2 __high2##word##2(H##2 a) { return {a.y, a.y}; }                                          \
  __RADDLE_ANYWHERE H##2 __lows2##word##2(H##2 a, H##2 b) { return {a.x, b.x}; }                                  \
  __RADDLE_ANYWHERE H##2 __highs2##word##2(H##2 a, H##2 b) { return {a.y, b.y}; }                                 \
  __RADDLE_ANYWHERE float __##word##2float(H a) { return a; }                                                     \
  __RADDLE_ANYWHERE H __float2##word(float a) { return a; }                                                       \
  __RADDLE_ANYWHERE H __float2##word##_rn(float a) { return a; }                                                  \
  __RADDLE_ANYWHERE float2 __##word##22float2(H##2 a) { return {a.x, a.y}; }                                      \
  __RADDLE_ANYWHERE H##2 __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                                   \
  __RADDLE_ANYWHERE H##2 __floats2##word##2_rn(float x, float y) { return {x, y}; }                               \
  __RADDLE_ANYWHERE H##2 __float2##word##2_rn(float a) { return {a, a}; }                                         \
  __RADDLE_ANYWHERE H##2 __halves2##word##2(H x, H y) { return {x, y}; }                                          \
  __RADDLE_ANYWHERE H##2 make_##word##2(H x, H y) { return {x, y}; }                                              \
  __RADDLE_ANYWHERE float __low2float(H##2 a) { return a.x; }                                                     \
  __RADDLE_ANYWHERE float __high2float(H##2 a) { return a.y; }                                                    \
  __RADDLE_ANYWHERE unsigned short __##word##_as_ushort(H a) { return __builtin_bit_cast(unsigned short, a); }    \
  __RADDLE_ANYWHERE H __ushort_as_##word(unsigned short a) { return __builtin_bit_cast(H, a); }                   \
  __RADDLE_INLINE H __ldg(const H *pointer) { return *pointer; }                                                  \
  __RADDLE_INLINE H##2 __ldg(const H##2 *pointer) { return *pointer; }                                            \
  __RADDLE_HALF_SHUFFLES(H, unsigned short) __RADDLE_HALF_SHUFFLES(H##2, unsigned)                                \
  __RADDLE_HALF_ATOMIC(H, unsigned short) __RADDLE_HALF_ATOMIC(H##2, unsigned)

// HIP's shuffles are templates, which take these types as they are.
#ifdef __HIP__
#define __RADDLE_HALF_SHUFFLES(H, Bits)
#else
#define __RADDLE_HALF_SHUFFLE(H, Bits, name, Lane)                                                           \
  __RADDLE_INLINE H name(unsigned lanes, H value, Lane lane, int width = warpSize) {                         \
    return __builtin_bit_cast(H, (Bits)name(lanes, (unsigned)__builtin_bit_cast(Bits, value), lane, width)); \
  }
#define __RADDLE_HALF_SHUFFLES(H, Bits)                                                                      \
  __RADDLE_HALF_SHUFFLE(H, Bits, __shfl_sync, int) __RADDLE_HALF_SHUFFLE(H, Bits, __shfl_up_sync, unsigned)  \
  __RADDLE_HALF_SHUFFLE(H, Bits, __shfl_xor_sync, int) __RADDLE_HALF_SHUFFLE(H, Bits, __shfl_down_sync, unsigned)
#endif

#define __RADDLE_HALF_ATOMIC(H, Bits)                                                             \
  __RADDLE_INLINE H atomicAdd(H *pointer, H value) {                                              \
    return __builtin_bit_cast(H, atomicOther((Bits *)pointer, __builtin_bit_cast(Bits, value)));  \
  }
__device__ unsigned short atomicOther(unsigned short *, unsigned short);
__device__ unsigned atomicOther(unsigned *, unsigned);

#if __clang_major__ < 17
__RADDLE_HALF(__half, half, __fp16)
#else
__RADDLE_HALF(__half, half, _Float16)
__RADDLE_HALF(__nv_bfloat16, bfloat16, __bf16)
typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16, hip_bfloat16;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
#endif
typedef __half half;
typedef __half2 half2;
