// The copy writes through an object that converts to a pointer.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

struct Host {
  int* p;

  operator int*() const { return p; }
};

void run(int* out) {
  int n = 32;
  Host h{&n};
  cudaMemcpy(h, out, 4, cudaMemcpyDeviceToHost);
  fill<<<1, n>>>(out);
}
