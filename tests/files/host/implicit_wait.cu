// An allocation may wait for the device, so the count may be the first kernel's by the time that it is read.
// flags: --from-host --kernel fill
// expect: bounds=refuted@6
__global__ void count(int* n) { *n = 64; }

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

void run() {
  int *n, *out;
  cudaMallocHost(&n, sizeof(int));
  *n = 32;
  count<<<1, 1>>>(n);
  cudaMalloc(&out, 32 * sizeof(int));
  fill<<<1, *n>>>(out);
}
