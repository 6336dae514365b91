// flags: --from-host -DMULTIPLE=128
// expect: bounds=proved race=proved assuming=sizes.cu:18
// flags: --from-host -DMULTIPLE=64
// expect: bounds=refuted@9
// flags: --from-host -DMULTIPLE=64 --assume 'count % 256 == 0'
// expect: bounds=proved
__global__ void negate(float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = -data[i];
}

extern "C" void abort();

float* negated(int count) {
  if (count <= 0 || count > 1 << 24 || count % MULTIPLE) abort();
  float* data;
  cudaMalloc(&data, count * sizeof(float));
  negate<<<(count + 127) / 128, 128>>>(data);
  return data;
}
