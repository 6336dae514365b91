// Only `main` calls the host's functions, here through a harness that is given their addresses.
// flags: --from-host -DMOST=256
// expect: bounds=proved assuming=main
// flags: --from-host -DMOST=512
// expect: bounds=refuted@10
#include <hip/hip_runtime.h>

__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
  out[threadIdx.x] = 1;
}

void run(int* out, int threads) { hipLaunchKernelGGL(fill, 1, threads, 0, 0, out); }

template <class Body> void repeat(int times, Body body, int* out, int threads) {
  for (int time = 0; time < times; time++) body(out, threads);
}

int main() {
  int* out;
  hipMalloc(&out, 4096);
  int sizes[] = {32, 128, MOST};
#pragma nounroll
  for (int size : sizes) repeat(1000, run, out, size);
}
