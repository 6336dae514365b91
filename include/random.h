// The generators of cuRAND that each thread has to itself. A draw reads and writes the state, and its value is unknown.
#pragma once

// A Philox state, the one of 64 bytes, holds vectors of four words.
template <int bytes> struct alignas(bytes == 64 ? 16 : 8) __raddle_generator { unsigned long words[bytes / 8]; };
#define __RADDLE_GENERATOR(name, bytes) typedef __raddle_generator<bytes> name, name##_t;
__RADDLE_GENERATOR(curandState, 48)
__RADDLE_GENERATOR(curandStateXORWOW, 48)
__RADDLE_GENERATOR(curandStatePhilox4_32_10, 64)

template <int bytes>
__RADDLE_INLINE void curand_init(unsigned long long, unsigned long long, unsigned long long, __raddle_generator<bytes> *state) {
  *state = {{__raddle_unknown()}};
}

#define __RADDLE_DRAW(name, T, ...)                                                  \
  template <int bytes> __RADDLE_INLINE T name(__raddle_generator<bytes> *state) {    \
    __raddle_generator<bytes> next = *state;                                         \
    next.words[0] = __raddle_unknown();                                              \
    *state = next;                                                                   \
    return {__VA_ARGS__};                                                            \
  }
#define __RADDLE_FLOAT __builtin_bit_cast(float, (unsigned)__raddle_unknown())
__RADDLE_DRAW(curand, unsigned, (unsigned)__raddle_unknown())
__RADDLE_DRAW(curand_uniform, float, __RADDLE_FLOAT)
__RADDLE_DRAW(curand_normal, float, __RADDLE_FLOAT)
__RADDLE_DRAW(curand_uniform4, float4, __RADDLE_FLOAT, __RADDLE_FLOAT, __RADDLE_FLOAT, __RADDLE_FLOAT)
__RADDLE_DRAW(curand_normal4, float4, __RADDLE_FLOAT, __RADDLE_FLOAT, __RADDLE_FLOAT, __RADDLE_FLOAT)
__RADDLE_DRAW(curand_uniform_double, double, __builtin_bit_cast(double, __raddle_unknown()))
__RADDLE_DRAW(curand_normal_double, double, __builtin_bit_cast(double, __raddle_unknown()))
