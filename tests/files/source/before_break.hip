// Lanes that leave a loop in different iterations are apart before the `break`, and together after the loop.
#include <hip/hip_runtime.h>
__device__ bool is_first() { return __builtin_amdgcn_readfirstlane(threadIdx.x) == threadIdx.x; }

// flags: --block 64 --grid 1 --kernel before
// expect: race=refuted@10
__global__ void before(int *out) {
  for (unsigned turn = 0;; turn++) {
    if (turn != threadIdx.x % 2) continue;
    if (is_first()) *out = threadIdx.x;
    break;
  }
}

// flags: --block 64 --grid 1 --kernel after
// expect: race=proved
__global__ void after(int *out) {
  for (unsigned turn = 0;; turn++)
    if (turn == threadIdx.x % 2) break;
  if (is_first()) *out = threadIdx.x;
}
