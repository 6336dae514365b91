// A missing header of the project's own costs no kernel, and the properties of a device are a struct.
// flags: --from-host
// expect: race=proved assuming=launched
#include <hip/hip_runtime.h>
#include "absent_timer.h"

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

void run(int* out) {
  struct hipDeviceProp_t properties;
  hipGetDeviceProperties(&properties, 0);
  start_timer();
  fill<<<1, 64>>>(out);
}
