// flags: --block 32 --grid 1 -DSHIFT=0
// expect: race=proved divergence=proved
// flags: --block 32 --grid 1 -DSHIFT=1
// expect: race=refuted@10,12
// Loads and stores with cache hints are ordinary accesses, of any type.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__global__ void blend(half2 *data, const __nv_fp8_e4m3 *scales) {
  half2 own = __ldcs(data + threadIdx.x + SHIFT);
  half2 scale = __float2half2_rn((float)scales[threadIdx.x]);
  __stcs(data + threadIdx.x, __hmax2(h2exp(own), __shfl_xor_sync(~0u, own, 1)) * scale);
}
