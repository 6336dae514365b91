// A function that caches what the runtime says also writes through its argument.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

struct Plan {
  const void* kernel;
  int threads;
};

static void tune(Plan* plan) {
  static int most;
  if (!most) {
    cudaFuncAttributes a;
    cudaFuncGetAttributes(&a, plan->kernel);
    most = a.maxThreadsPerBlock;
  }
  plan->threads = most;
}

void run(int* out, const void* like) {
  Plan plan{like, 32};
  tune(&plan);
  fill<<<1, plan.threads>>>(out);
}
