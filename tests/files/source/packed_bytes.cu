// flags: --block 1 --grid 1
// expect: assert=proved
#include <cuda_fp16.h>

__global__ void exact() {
  assert(__dp4a(0x01ff0203, 0x02020202, 1) == 11);
  assert(__dp4a(0x01ff0203u, 0x02020202u, 1u) == 523);
  assert(__half_raw(half(__half_raw{0x3c00})).x == 0x3c00);
}
