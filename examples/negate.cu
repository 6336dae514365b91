#include <cassert>

__global__ void negate(float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = -data[i];
}

float* negated(int n) {
  assert(n > 0 && n <= 1 << 24 && n % 64 == 0);
  float* data;
  cudaMalloc(&data, n * sizeof(float));
  negate<<<(n + 127) / 128, 128>>>(data);
  return data;
}
