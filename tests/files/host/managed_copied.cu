// The host reads the managed variable only by copying it.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

struct Stats {
  int threads, other;
};

__managed__ Stats stats;

__global__ void count() { stats.threads = 512; }

void run(int* out) {
  count<<<1, 1>>>();
  cudaDeviceSynchronize();
  Stats s = stats;
  fill < < < 1, s.threads > 32 ? s.threads : 32 >>> (out);
}
