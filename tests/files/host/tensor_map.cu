// The size of a box is no argument of the launch.
// flags: --from-host --tensor-map map=128 --only race,deadlock
// expect: race=proved deadlock=proved
#include "../pipelines/sm90.h"

__global__ void fetch(const TensorMap* map, float* out) {
  __shared__ __align__(128) float tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    mbar_init(&full, 1);
    mbar_arrive_expect(&full, 128);
    tma_load(tile, map, 0, 0, &full);
  }
  __syncthreads();
  mbar_wait(&full, 0);
  out[threadIdx.x] = tile[threadIdx.x];
}

void fetched(const TensorMap* map, float* out) { fetch<<<1, 32>>>(map, out); }
