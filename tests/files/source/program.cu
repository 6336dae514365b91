// flags: --block 128 -DT=float -DN=128
// expect: race=proved
// expect: divergence=proved
// expect: bounds=proved
// A whole program, with macros and a function whose names the headers use too.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace cg = cooperative_groups;

__device__ float saturate(float x) { return min(max(x, 0.0f), 1.0f); }

template <int size> __global__ void sum(const float4 *in, half *out, float *total, cudaTextureObject_t weights) {
  __shared__ T partial[size / 32];
  cg::thread_block block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  float4 v = in[blockIdx.x * blockDim.x + threadIdx.x] * tex1Dfetch<float>(weights, threadIdx.x);
  T own = cg::reduce(warp, saturate(sqrt(dot(v, v))), cg::plus<T>());
  if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = own;
  block.sync();
  if (threadIdx.x == 0) {
    out[blockIdx.x] = __float2half(partial[0] + partial[1]);
    atomicAdd(total, partial[2] + partial[3]);
  }
}

int main() {
  float4 *in;
  cudaMalloc(&in, 1024);
  sum<N><<<2, N>>>(in, nullptr, nullptr, 0);
  return cudaDeviceSynchronize() != cudaSuccess;
}
