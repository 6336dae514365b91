// flags: --kernel rows --block 256 --assume 'cols >= 1 && cols <= 65536'
// expect: overflow=refuted@20
// flags: --kernel rows --block 256 --assume 'cols >= 1 && cols <= 65536 && grid.x <= 32768'
// expect: overflow=proved race=proved not_assuming=overflow
// flags: --kernel wide_rows --block 256 --assume 'cols >= 1 && cols <= 65536'
// expect: overflow=proved
// flags: --kernel widened_late --block 256
// expect: overflow=refuted@30
// flags: --kernel hashed --block 256
// expect: overflow=proved
// flags: --kernel only_stored --block 256
// expect: overflow=proved
// flags: --kernel divided --block 256 --grid 1
// expect: overflow=refuted@43
// flags: --kernel divided --block 256 --grid 1 --assume 'n > 0'
// expect: overflow=proved
__global__ void rows(float* x, int cols) {
  int row = blockIdx.x;
  for (int c = threadIdx.x; c < cols; c += 256)
    x[row * cols + c] = 0;
}

__global__ void wide_rows(float* x, int cols) {
  for (int c = threadIdx.x; c < cols; c += 256)
    x[(size_t)blockIdx.x * cols + c] = 0;
}

__global__ void widened_late(float* x, unsigned stride) {
  size_t start = blockIdx.x * stride;
  x[start + threadIdx.x] = 0;
}

// A mask says that the wrapping is meant.
__global__ void hashed(int* bins, const unsigned* keys) {
  atomicAdd(&bins[(keys[threadIdx.x] * 2654435761u) & 1023], 1);
}

__global__ void only_stored(int* out, int a, int b) {
  out[threadIdx.x] = a * b;
}

__global__ void divided(int* out, int n) {
  out[(int)threadIdx.x / n] = 0;
}
