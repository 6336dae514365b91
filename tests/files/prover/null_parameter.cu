// Both sides of a test for null are checked, and runs that go through a null pointer are left out.
// flags: --kernel optional --block 64 --grid 1
// expect: race=refuted@22
// flags: --kernel optional --block 64 --grid 1 --assume 'bias != null'
// expect: race=proved
// flags: --kernel optional --block 64 --grid 1 --arg bias=null
// expect: race=refuted@22
// flags: --kernel field --block 64 --grid 1
// expect: race=refuted@26
// flags: --kernel asserted --block 64 --grid 1
// expect: assert=refuted@29
// flags: --kernel used_first --block 64 --grid 1
// expect: race=proved assuming=null
// flags: --kernel used_later --block 64 --grid 1
// expect: race=unknown reason=null
// flags: --kernel chosen --block 64 --grid 1
// expect: race=refuted@45,46
#include <assert.h>

__global__ void optional(float *out, const float *bias) {
  if (bias) out[threadIdx.x] = bias[threadIdx.x];
  else out[threadIdx.x / 2] = threadIdx.x;
}

struct Arguments { float *out; const int *rows; };
__global__ void field(Arguments a) { a.out[a.rows == nullptr ? 0 : threadIdx.x] = threadIdx.x; }

__global__ void asserted(float *out, const float *in) {
  assert(in);
  out[threadIdx.x] = 0;
}

__global__ void used_first(float *out, const float *in) {
  float first = in[0];
  out[in ? threadIdx.x : 0] = first;
}

__global__ void used_later(float *out, const float *in) {
  out[in ? threadIdx.x : 0] = threadIdx.x;
  out[64 + threadIdx.x] = in[0];
}

__global__ void chosen(float *out, float *scratch) {
  float *to = scratch ? scratch : out;
  to[threadIdx.x] = 1;
  out[threadIdx.x ^ 1] = 2;
}
