// expect: error=absent_config.h
#include "absent_config.h"

__global__ void k(int *out) {
#ifdef ONE_SLOT
  out[0] = threadIdx.x;
#endif
}
