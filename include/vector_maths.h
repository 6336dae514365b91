// Arithmetic on vectors, as HIP and the `helper_math.h` of CUDA's samples have it.
//
// Every function is a template, so that a file's own definition of it is preferred and is no conflict.
#pragma once

#define __RADDLE_SOFT template <class = void> __RADDLE_ANYWHERE

// Each applies `f`, with the other arguments, to the name of every lane.
#define __RADDLE_LANES2(f, ...) f(x, __VA_ARGS__), f(y, __VA_ARGS__)
#define __RADDLE_LANES3(f, ...) __RADDLE_LANES2(f, __VA_ARGS__), f(z, __VA_ARGS__)
#define __RADDLE_LANES4(f, ...) __RADDLE_LANES3(f, __VA_ARGS__), f(w, __VA_ARGS__)

#define __RADDLE_SCALAR(lane, T) (T)a
#define __RADDLE_CONVERTED(lane, T) (T)a.lane
#define __RADDLE_INFIX(lane, T, op) (T)(a.lane op b.lane)
#define __RADDLE_BY_SCALAR(lane, T, op) (T)(a.lane op b)
#define __RADDLE_SCALAR_BY(lane, T, op) (T)(a op b.lane)
#define __RADDLE_OF_ONE(lane, f) f(a.lane)
#define __RADDLE_OF_TWO(lane, f) f(a.lane, b.lane)
#define __RADDLE_CLAMPED(lane, f) f(a.lane, low.lane, high.lane)
#define __RADDLE_ADD_PRODUCT(lane, sum) sum += a.lane * b.lane

#define __RADDLE_OPERATOR(V, T, LANES, op)                                             \
  __RADDLE_SOFT V operator op(V a, V b) { return {LANES(__RADDLE_INFIX, T, op)}; }     \
  __RADDLE_SOFT V operator op(V a, T b) { return {LANES(__RADDLE_BY_SCALAR, T, op)}; } \
  __RADDLE_SOFT V operator op(T a, V b) { return {LANES(__RADDLE_SCALAR_BY, T, op)}; } \
  __RADDLE_SOFT V &operator op##=(V &a, V b) { return a = a op b; }                    \
  __RADDLE_SOFT V &operator op##=(V &a, T b) { return a = a op b; }

#define __RADDLE_ARITHMETIC(V, T, LANES)                                                                      \
  __RADDLE_SOFT V make_##V(T a) { return {LANES(__RADDLE_SCALAR, T)}; }                                       \
  template <class W> __RADDLE_ANYWHERE auto make_##V(W a) -> decltype(V{LANES(__RADDLE_CONVERTED, T)}) {      \
    return {LANES(__RADDLE_CONVERTED, T)};                                                                    \
  }                                                                                                           \
  __RADDLE_OPERATOR(V, T, LANES, +) __RADDLE_OPERATOR(V, T, LANES, -)                                         \
  __RADDLE_OPERATOR(V, T, LANES, *) __RADDLE_OPERATOR(V, T, LANES, /)                                         \
  __RADDLE_SOFT V operator-(V a) { return a * (T)-1; }                                                        \
  __RADDLE_SOFT V min(V a, V b) { return {LANES(__RADDLE_OF_TWO, min)}; }                                     \
  __RADDLE_SOFT V max(V a, V b) { return {LANES(__RADDLE_OF_TWO, max)}; }                                     \
  __RADDLE_SOFT V clamp(V a, V low, V high) { return {LANES(__RADDLE_CLAMPED, clamp)}; }                      \
  __RADDLE_SOFT V clamp(V a, T low, T high) { return clamp(a, make_##V(low), make_##V(high)); }               \
  __RADDLE_SOFT T dot(V a, V b) { T sum = 0; return LANES(__RADDLE_ADD_PRODUCT, sum); }

#define __RADDLE_FAMILY(name, T)                                                                 \
  __RADDLE_SOFT T clamp(T a, T low, T high) { return max(low, min(a, high)); }                   \
  __RADDLE_ARITHMETIC(name##2, T, __RADDLE_LANES2)                                               \
  __RADDLE_ARITHMETIC(name##3, T, __RADDLE_LANES3)                                               \
  __RADDLE_ARITHMETIC(name##4, T, __RADDLE_LANES4)                                               \
  __RADDLE_SOFT name##3 make_##name##3(name##2 a, T z = 0) { return {a.x, a.y, z}; }             \
  __RADDLE_SOFT name##4 make_##name##4(name##3 a, T w = 0) { return {a.x, a.y, a.z, w}; }

__RADDLE_FAMILY(int, int)
__RADDLE_FAMILY(uint, unsigned)
__RADDLE_FAMILY(float, float)
#ifdef __HIP__
__RADDLE_FAMILY(double, double)
#endif

__RADDLE_SOFT float lerp(float a, float b, float t) { return a + t * (b - a); }
__RADDLE_SOFT float fracf(float a) { return a - floorf(a); }

#define __RADDLE_GEOMETRY(V, LANES)                                               \
  __RADDLE_SOFT V fminf(V a, V b) { return min(a, b); }                           \
  __RADDLE_SOFT V fmaxf(V a, V b) { return max(a, b); }                           \
  __RADDLE_SOFT V fmodf(V a, V b) { return {LANES(__RADDLE_OF_TWO, fmodf)}; }     \
  __RADDLE_SOFT V fabs(V a) { return {LANES(__RADDLE_OF_ONE, fabsf)}; }           \
  __RADDLE_SOFT V floorf(V a) { return {LANES(__RADDLE_OF_ONE, floorf)}; }        \
  __RADDLE_SOFT V fracf(V a) { return a - floorf(a); }                            \
  __RADDLE_SOFT V lerp(V a, V b, float t) { return a + t * (b - a); }             \
  __RADDLE_SOFT float length(V a) { return sqrtf(dot(a, a)); }                    \
  __RADDLE_SOFT V normalize(V a) { return a / length(a); }
__RADDLE_GEOMETRY(float2, __RADDLE_LANES2)
__RADDLE_GEOMETRY(float3, __RADDLE_LANES3)
__RADDLE_GEOMETRY(float4, __RADDLE_LANES4)

__RADDLE_SOFT float3 reflect(float3 ray, float3 normal) { return ray - 2.0f * normal * dot(normal, ray); }
__RADDLE_SOFT float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
