// flags: --kernel ring --block 64 --only race,deadlock,divergence,bounds
// expect: race=proved deadlock=proved divergence=proved bounds=proved
// flags: --kernel ring --block 64 --only race,deadlock --arg n=100000
// expect: race=proved deadlock=proved
// flags: --kernel ring --only deadlock
// expect: deadlock=unknown reason=fixed
// flags: --kernel ring --block 64 --only race,deadlock -DEARLY
// expect: race=refuted@37,44 deadlock=proved
// flags: --kernel ring --block 64 --only race,deadlock -DCOUNT=33
// expect: race=proved deadlock=refuted@40
// flags: --kernel tiles --block 33 --only race,deadlock --tensor-map map=256 --assume 'tiles <= 1000'
// expect: race=proved deadlock=proved
// flags: --kernel tiles --block 33 --only deadlock --tensor-map map=128 --assume 'tiles <= 1000'
// expect: deadlock=refuted@68
// flags: --kernel tiles --block 33 --only race
// expect: race=unknown reason=--tensor-map
// flags: --kernel named --block 64 --only race,deadlock,divergence
// expect: race=proved deadlock=proved divergence=proved
// flags: --kernel probe --block 64 --only deadlock
// expect: deadlock=unknown reason=tested
#include "sm90.h"
#ifndef COUNT
#define COUNT 32
#endif
__global__ void ring(const float* in, float* out, int n) {
  __shared__ float slot[3][32];
  __shared__ uint64_t full[3], empty[3];
  int t = threadIdx.x;
  if (t < 3) {
    mbar_init(&full[t], COUNT);
    mbar_init(&empty[t], 32);
  }
  __syncthreads();
  for (int k = 0; k < n; k++) {
    if (t < 32) {
      mbar_wait(&empty[k % 3], (k / 3 & 1) ^ 1);
      slot[k % 3][t] = in[k];
      mbar_arrive(&full[k % 3]);
    } else if (t < 64) {
      if (!mbar_try(&full[k % 3], k / 3 & 1)) mbar_wait(&full[k % 3], k / 3 & 1);
#ifdef EARLY
      mbar_arrive(&empty[k % 3]);
#endif
      out[blockIdx.x * 64ul + t] = slot[k % 3][63 - t];
#ifndef EARLY
      mbar_arrive(&empty[k % 3]);
#endif
    }
  }
}
__global__ void tiles(const __grid_constant__ TensorMap map, float* out, int tiles, int steps) {
  __shared__ __align__(128) float slot[2][64];
  __shared__ uint64_t full[2], empty[2];
  int t = threadIdx.x;
  if (t < 2) {
    mbar_init(&full[t], 1);
    mbar_init(&empty[t], 32);
  }
  __syncthreads();
  unsigned stage = 0, lap = 0;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
    for (int k = 0; k < steps; k++) {
      if (t == 32) {
        mbar_wait(&empty[stage], lap ^ 1);
        mbar_arrive_expect(&full[stage], 256);
        tma_load(slot[stage], &map, k, tile, &full[stage]);
      } else {
        mbar_wait(&full[stage], lap);
        out[blockIdx.x * 32ul + t] = slot[stage][2 * t];
        mbar_arrive(&empty[stage]);
      }
      if (++stage == 2) stage = 0, lap ^= 1;
    }
}
__global__ void named(float* out, int n) {
  __shared__ float slot[32];
  int t = threadIdx.x;
  for (int k = 0; k < n; k++) {
    if (t < 32) {
      slot[t] = k;
      bar_arrive(1, 64);
      bar_sync(2, 64);
    } else {
      bar_sync(1, 64);
      out[blockIdx.x * 64ul + t] = slot[63 - t];
      bar_arrive(2, 64);
    }
  }
}
__global__ void probe(float* out) {
  __shared__ uint64_t full;
  if (threadIdx.x == 0) mbar_init(&full, 64);
  __syncthreads();
  mbar_arrive(&full);
  if (mbar_try(&full, 0)) out[blockIdx.x * 64ul + threadIdx.x] = 1;
}
