// The 8-bit and 4-bit floats. They are stored and copied exactly, and a conversion gives an unknown value.
#pragma once

#include "halves.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef unsigned char __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_fp4_interpretation_t { __NV_E2M1 };

template <class T> __RADDLE_INLINE T __raddle_converted() {
  unsigned long words[(sizeof(T) + 7) / 8];
  for (unsigned long &word : words) word = __raddle_unknown();
  T value;
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

#define __RADDLE_QUARTER(Name, Bits, Wide)                                                                  \
  struct Name {                                                                                             \
    Bits __x;                                                                                               \
    Name() = default;                                                                                       \
    template <class __Number> __RADDLE_ANYWHERE explicit Name(__Number) : __x(__raddle_unknown()) {}        \
    __RADDLE_ANYWHERE explicit operator Wide() const { return __raddle_converted<Wide>(); }                 \
  };
#define __RADDLE_QUARTERS(bits, format)                                            \
  __RADDLE_QUARTER(__nv_fp##bits##_##format, __nv_fp##bits##_storage_t, float)     \
  __RADDLE_QUARTER(__nv_fp##bits##x2_##format, __nv_fp##bits##x2_storage_t, float2) \
  __RADDLE_QUARTER(__nv_fp##bits##x4_##format, __nv_fp##bits##x4_storage_t, float4)

__RADDLE_QUARTERS(8, e4m3)
__RADDLE_QUARTERS(8, e5m2)
__RADDLE_QUARTERS(8, e8m0)
__RADDLE_QUARTERS(4, e2m1)

#define __RADDLE_CONVERSION(name, Result) \
  template <class... Operands> __RADDLE_ANYWHERE Result __nv_cvt_##name(Operands...) { return __raddle_converted<Result>(); }
#define __RADDLE_CONVERSIONS(format)                                    \
  __RADDLE_CONVERSION(float_to_##format, __nv_##format##_storage_t)     \
  __RADDLE_CONVERSION(float2_to_##format##x2, __nv_##format##x2_storage_t) \
  __RADDLE_CONVERSION(format##_to_halfraw, __half_raw)                  \
  __RADDLE_CONVERSION(format##x2_to_halfraw2, __half2_raw)
__RADDLE_CONVERSIONS(fp8)
__RADDLE_CONVERSIONS(fp4)
#if __clang_major__ >= 17
__RADDLE_CONVERSION(e8m0_to_bf16raw, __nv_bfloat16_raw)
#endif
