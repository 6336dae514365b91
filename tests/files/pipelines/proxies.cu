// flags: --kernel store --block 32 --grid 1 --only race --arg fenced=1
// expect: race=proved
// flags: --kernel store --block 32 --grid 1 --only race --arg fenced=0
// expect: race=refuted@17,21
// flags: --kernel product --block 128 --only race -DFENCE -DOPEN=0
// expect: race=proved not_assuming=warpgroup
// flags: --kernel product --block 128 --only race -DOPEN=0
// expect: race=refuted@30,35
// flags: --kernel product --block 128 --only race -DFENCE -DOPEN=1
// expect: race=refuted@30,35
#include "sm90.h"
#ifndef OPEN
#define OPEN 0
#endif
__global__ void store(float* out, int fenced) {
  __shared__ __align__(128) float stage[32];
  stage[threadIdx.x] = 1;
  if (fenced) fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    bulk_store(out, stage, 128);
    bulk_commit();
    bulk_wait<0>();
  }
}
__global__ void product(const uint4* in, float* out, int n) {
  __shared__ __align__(128) uint4 tile[128];
  float sums[16] = {};
  for (int k = 0; k < n; k++) {
    tile[threadIdx.x] = in[k];
#ifdef FENCE
    fence_proxy_async();
#endif
    __syncthreads();
    wgmma(sums, describe(tile, 128, 256, PLAIN), describe(tile, 128, 256, PLAIN));
    wgmma_commit();
    wgmma_wait<OPEN>();
    __syncthreads();
  }
  out[blockIdx.x * 128ul + threadIdx.x] = sums[0];
}
