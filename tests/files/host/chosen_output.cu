// The runtime writes through a pointer that is one of two.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

void run(int* out, bool b) {
  int grid, x = 32, y = 32;
  cudaOccupancyMaxPotentialBlockSize(&grid, b ? &x : &y, fill);
  fill<<<1, x>>>(out);
}
