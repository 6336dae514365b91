// flags: --block 256
// expect: race=proved
// expect: divergence=proved
// expect: bounds=proved
#include <hip/hip_runtime.h>

__global__ void __launch_bounds__(256) largest(const float *in, float *out) {
  __shared__ float partial[4];
  float own = fabsf(in[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x]);
  for (int distance = warpSize / 2; distance > 0; distance /= 2) own = max(own, __shfl_down(own, distance));
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = own;
  __syncthreads();
  if (threadIdx.x < 4) atomicMax(out, partial[threadIdx.x]);
}
