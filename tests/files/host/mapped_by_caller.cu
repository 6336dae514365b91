// The caller has pinned the memory, and a kernel changes it.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

__global__ void count(int* n) { *n = 512; }

void run(int* out, int* pinned) {
  int* d;
  cudaHostGetDevicePointer(&d, pinned, 0);
  *pinned = 32;
  count<<<1, 1>>>(d);
  cudaDeviceSynchronize();
  fill<<<1, *pinned>>>(out);
}
