// The vector types, with the alignments that CUDA gives them.
#pragma once

#define __RADDLE_VECTORS(name, T)                                                           \
  struct name##1 { T x; };                                                                  \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                      \
  struct name##3 { T x, y, z; };                                                            \
  struct __align__(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };           \
  __RADDLE_ANYWHERE name##1 make_##name##1(T x) { return {x}; }                             \
  __RADDLE_ANYWHERE name##2 make_##name##2(T x, T y) { return {x, y}; }                     \
  __RADDLE_ANYWHERE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }             \
  __RADDLE_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__RADDLE_VECTORS(char, signed char)
__RADDLE_VECTORS(uchar, unsigned char)
__RADDLE_VECTORS(short, short)
__RADDLE_VECTORS(ushort, unsigned short)
__RADDLE_VECTORS(int, int)
__RADDLE_VECTORS(uint, unsigned int)
__RADDLE_VECTORS(long, long)
__RADDLE_VECTORS(ulong, unsigned long)
__RADDLE_VECTORS(longlong, long long)
__RADDLE_VECTORS(ulonglong, unsigned long long)
__RADDLE_VECTORS(float, float)
__RADDLE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __RADDLE_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __RADDLE_ANYWHERE constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  __RADDLE_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};

// Declares `threadIdx` or one of its kin, whose fields read the registers.
#define __RADDLE_REGISTERS(name, read_x, read_y, read_z)                      \
  struct __raddle_##name {                                                    \
    __declspec(property(get = get_x)) unsigned x;                             \
    __declspec(property(get = get_y)) unsigned y;                             \
    __declspec(property(get = get_z)) unsigned z;                             \
    static __RADDLE_INLINE unsigned get_x() { return read_x; }                \
    static __RADDLE_INLINE unsigned get_y() { return read_y; }                \
    static __RADDLE_INLINE unsigned get_z() { return read_z; }                \
    __RADDLE_INLINE operator uint3() const { return {x, y, z}; }              \
    __RADDLE_INLINE operator dim3() const { return {x, y, z}; }               \
  };                                                                          \
  extern const __device__ __attribute__((weak)) __raddle_##name name;
