// A function whose name starts as the runtime's do may still be the program's.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

int threads;
extern "C" void cudaInit();  // another file of the program: sets threads = 512

void run(int* out) {
  threads = 32;
  cudaInit();
  fill<<<1, threads>>>(out);
}
