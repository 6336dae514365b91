// flags: --block 64 --grid 1
// expect: race=proved
// Written for a clang with no headers at all, so it brings its own copies of ours.
#define __global__ __attribute__((global))
typedef unsigned int size_t;
struct float4 { float x, y, z, w; };
__device__ float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

__global__ void fill(float4 *out) { out[threadIdx.x] = make_float4(0, 1, 2, sizeof(size_t)); }
