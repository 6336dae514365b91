// `warpSize` follows the launch, and still works in a constant expression.
// flags: --block 128 --grid 1
// expect: bounds=proved
// flags: --block 128 --grid 1 --warp 32
// expect: bounds=refuted@10
#include <hip/hip_runtime.h>
static_assert(warpSize >= 32, "");
__global__ void leaders(int n) {
  __shared__ int counts[2];
  if (__lane_id() == 0) counts[threadIdx.x / warpSize] = min(n, warpSize);
}
