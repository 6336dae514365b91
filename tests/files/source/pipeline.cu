// flags: --block 32
// expect: race=refuted@8,12
// The barrier comes before the wait, so a neighbour's copy may still be under way.
#include <cuda_pipeline.h>

__global__ void stage(const int *in, int *out) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  out[blockIdx.x * 32 + threadIdx.x] = tile[threadIdx.x ^ 1];
}
