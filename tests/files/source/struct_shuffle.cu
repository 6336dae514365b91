// flags: --block 32 --grid 1 -DKEY=key
// expect: race=proved divergence=proved
// flags: --block 32 --grid 1 -DKEY=half
// expect: race=refuted@15
// Each field of a shuffled struct comes from the other lane.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

struct Pair { unsigned half, key; };

__global__ void swap(int *out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  Pair other = warp.shfl_xor(Pair{threadIdx.x / 2, threadIdx.x}, 1);
  out[other.KEY] = threadIdx.x;
}
