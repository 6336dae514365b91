// flags: --block 32 --grid 4
// expect: race=proved
// expect: divergence=proved
#include <cooperative_groups.h>

__global__ void shift(int *data) {
  auto grid = cooperative_groups::this_grid();
  int next = data[grid.thread_rank() + 1];
  grid.sync();
  data[grid.thread_rank()] = next;
}
