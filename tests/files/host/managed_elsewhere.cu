// The managed variable is defined in another file.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

extern __managed__ int wanted;

__global__ void count() { wanted = 512; }

void run(int* out) {
  wanted = 32;
  count<<<1, 1>>>();
  cudaDeviceSynchronize();
  fill<<<1, wanted>>>(out);
}
