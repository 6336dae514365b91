// Textures and surfaces, as objects and as the older references.
#pragma once

typedef unsigned long long __raddle_handle;
typedef __raddle_handle __RADDLE_API(TextureObject_t), __RADDLE_API(SurfaceObject_t);

enum __RADDLE_API(TextureReadMode) { __RADDLE_API(ReadModeElementType), __RADDLE_API(ReadModeNormalizedFloat) };
enum __RADDLE_API(SurfaceBoundaryMode) {
  __RADDLE_API(BoundaryModeZero), __RADDLE_API(BoundaryModeClamp), __RADDLE_API(BoundaryModeTrap)
};
#define __RADDLE_GEOMETRIES(kind)                                                                       \
  enum {                                                                                                \
    __RADDLE_API(kind##Type1D) = 1, __RADDLE_API(kind##Type2D), __RADDLE_API(kind##Type3D),             \
    __RADDLE_API(kind##TypeCubemap) = 0x0c, __RADDLE_API(kind##Type1DLayered) = 0xf1,                   \
    __RADDLE_API(kind##Type2DLayered), __RADDLE_API(kind##TypeCubemapLayered) = 0xfc                    \
  };
__RADDLE_GEOMETRIES(Texture)
__RADDLE_GEOMETRIES(Surface)

template <class T, int geometry = 1, int mode = 0> struct __attribute__((device_builtin_texture_type)) texture {
  __raddle_handle handle;
};
template <class T, int geometry = 1> struct __attribute__((device_builtin_surface_type)) surface {
  __raddle_handle handle;
};

// NVIDIA's compiler passes a reference as its handle. On AMD's, the variable's address stands for one.
#ifdef __HIP__
#define __RADDLE_REFERENCE(...) const __VA_ARGS__ &image
#define __RADDLE_HANDLE ((__raddle_handle)&image)
#else
#define __RADDLE_REFERENCE(...) __VA_ARGS__ image
#define __RADDLE_HANDLE (*(__raddle_handle *)&image)
#endif

// Each moves `bytes` between `data` and the image.
__RADDLE_EXTERN void __raddle_fetch(void *data, int bytes, __raddle_handle, int x);
__RADDLE_EXTERN void __raddle_sample(void *data, int bytes, __raddle_handle, int how, float, float, float, float);
__RADDLE_EXTERN void __raddle_surface_load(void *data, int bytes, __raddle_handle, int x, int y, int z, int mode);
__RADDLE_EXTERN void __raddle_surface_store(void *data, int bytes, __raddle_handle, int x, int y, int z, int mode);

// What a texture of `T` gives: itself, or as many floats if it is normalised.
template <class T, int mode> struct __raddle_texel { typedef T type; };
template <class T> auto __raddle_floats(T texel, int, int, int) -> decltype(texel.w, float4());
template <class T> auto __raddle_floats(T texel, int, int, long) -> decltype(texel.y, float2());
template <class T> auto __raddle_floats(T texel, int, long, long) -> decltype(texel.x, float1());
template <class T> float __raddle_floats(T texel, long, long, long);
template <class T> struct __raddle_texel<T, 1> { typedef decltype(__raddle_floats(T(), 0, 0, 0)) type; };

#define __RADDLE_LIST(...) __VA_ARGS__
#define __RADDLE_TEXTURE(name, parameters, read, ...)                                                        \
  template <class T> __RADDLE_INLINE T name(__raddle_handle handle, __RADDLE_LIST parameters) {              \
    T texel;                                                                                                 \
    return read(&texel, sizeof texel, handle, __VA_ARGS__), texel;                                           \
  }                                                                                                          \
  template <class T> __RADDLE_INLINE void name(T *to, __raddle_handle handle, __RADDLE_LIST parameters) {    \
    read(to, sizeof *to, handle, __VA_ARGS__);                                                               \
  }                                                                                                          \
  template <class T, int geometry, int mode, class Texel = typename __raddle_texel<T, mode>::type>           \
  __RADDLE_INLINE Texel name(__RADDLE_REFERENCE(texture<T, geometry, mode>), __RADDLE_LIST parameters) {     \
    Texel texel;                                                                                             \
    return read(&texel, sizeof texel, __RADDLE_HANDLE, __VA_ARGS__), texel;                                  \
  }

__RADDLE_TEXTURE(tex1Dfetch, (int x), __raddle_fetch, x)
__RADDLE_TEXTURE(tex1D, (float x), __raddle_sample, 0, x, 0, 0, 0)
__RADDLE_TEXTURE(tex2D, (float x, float y), __raddle_sample, 0, x, y, 0, 0)
__RADDLE_TEXTURE(tex3D, (float x, float y, float z), __raddle_sample, 0, x, y, z, 0)
__RADDLE_TEXTURE(texCubemap, (float x, float y, float z), __raddle_sample, 0, x, y, z, 0)
__RADDLE_TEXTURE(tex1DLayered, (float x, int layer), __raddle_sample, layer, x, 0, 0, 0)
__RADDLE_TEXTURE(tex2DLayered, (float x, float y, int layer), __raddle_sample, layer, x, y, 0, 0)
__RADDLE_TEXTURE(texCubemapLayered, (float x, float y, float z, int layer), __raddle_sample, layer, x, y, z, 0)
__RADDLE_TEXTURE(tex1DLod, (float x, float level), __raddle_sample, 0, x, 0, 0, level)
__RADDLE_TEXTURE(tex2DLod, (float x, float y, float level), __raddle_sample, 0, x, y, 0, level)
__RADDLE_TEXTURE(tex3DLod, (float x, float y, float z, float level), __raddle_sample, 0, x, y, z, level)
__RADDLE_TEXTURE(tex2Dgather, (float x, float y, int channel = 0), __raddle_sample, ~channel, x, y, 0, 0)
__RADDLE_TEXTURE(tex2DGrad, (float x, float y, float2, float2), __raddle_sample, (int)__raddle_unknown(), x, y, 0, 0)

// Gives an object or a reference its handle.
struct __raddle_surface {
  __raddle_handle handle;
  __RADDLE_INLINE __raddle_surface(__raddle_handle handle) : handle(handle) {}
  template <class T, int geometry>
  __RADDLE_INLINE __raddle_surface(__RADDLE_REFERENCE(surface<T, geometry>)) : handle(__RADDLE_HANDLE) {}
};

// The default mode is to trap. AMD's hardware drops an access outside the surface, whatever the mode.
#ifdef __HIP__
#define __RADDLE_MODE hipBoundaryModeZero
#else
#define __RADDLE_MODE mode
#endif

#define __RADDLE_SURFACE(name, parameters, ...)                                                                   \
  template <class T> __RADDLE_INLINE void name##write(T data, __raddle_surface on, __RADDLE_LIST parameters, int mode = 2) { \
    __raddle_surface_store(&data, sizeof data, on.handle, __VA_ARGS__, __RADDLE_MODE);                             \
  }                                                                                                               \
  template <class T> __RADDLE_INLINE void name##read(T *to, __raddle_surface on, __RADDLE_LIST parameters, int mode = 2) { \
    __raddle_surface_load(to, sizeof *to, on.handle, __VA_ARGS__, __RADDLE_MODE);                                  \
  }                                                                                                               \
  template <class T> __RADDLE_INLINE T name##read(__raddle_surface on, __RADDLE_LIST parameters, int mode = 2) {       \
    T data;                                                                                                       \
    return __raddle_surface_load(&data, sizeof data, on.handle, __VA_ARGS__, __RADDLE_MODE), data;                \
  }

__RADDLE_SURFACE(surf1D, (int x), x, 0, 0)
__RADDLE_SURFACE(surf2D, (int x, int y), x, y, 0)
__RADDLE_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__RADDLE_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__RADDLE_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
__RADDLE_SURFACE(surfCubemap, (int x, int y, int face), x, y, face)
