// The 8-bit floats. They are stored and copied exactly, and a conversion gives an unknown value.
#pragma once

#include "halves.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

#define __RADDLE_QUARTER(Name, Bits, Wide)                                                                  \
  struct Name {                                                                                             \
    Bits __x;                                                                                               \
    Name() = default;                                                                                       \
    template <class __Number> __RADDLE_ANYWHERE explicit Name(__Number) : __x(__raddle_unknown()) {}        \
    __RADDLE_ANYWHERE explicit operator Wide() const {                                                      \
      struct { unsigned words[sizeof(Bits)]; } wide;                                                        \
      for (unsigned &word : wide.words) word = __raddle_unknown();                                          \
      return __builtin_bit_cast(Wide, wide);                                                                \
    }                                                                                                       \
  };
#define __RADDLE_QUARTERS(format)                                      \
  __RADDLE_QUARTER(__nv_fp8_##format, __nv_fp8_storage_t, float)       \
  __RADDLE_QUARTER(__nv_fp8x2_##format, __nv_fp8x2_storage_t, float2)  \
  __RADDLE_QUARTER(__nv_fp8x4_##format, __nv_fp8x4_storage_t, float4)

__RADDLE_QUARTERS(e4m3)
__RADDLE_QUARTERS(e5m2)
