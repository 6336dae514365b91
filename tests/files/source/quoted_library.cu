// A library's header configures none of the project's code, though it is named in quotes.
// flags: --block 64 --grid 1
// expect: race=proved
#include "cutensor.h"

__global__ void k(int *out) {
#ifdef ONE_SLOT
  out[0] = threadIdx.x;
#endif
}
