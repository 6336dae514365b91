// flags: --block 64 --grid 1
// expect: race=proved
// What stands in for the host's unknown type must leave device code as it is: its operators, and its inline assembly.
#include <absent/timer.h>

enum Side { Left, Right };
struct Pair {
  int first, second;
  __device__ operator int() const { return first; }
};

__global__ void k(int *out, Side side) {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[threadIdx.x] = (Pair{1, 2} + side) * lane;
}

void run(int *out, absentTimer_t timer) {
  if (timer > 0) k<<<1, 64>>>(out, Left);
}
