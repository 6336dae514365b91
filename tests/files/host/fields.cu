// flags: --from-host
// expect: race=refuted@11
// flags: --from-host --assume 't->stride[1] >= t->count[0] && t->stride[1] <= 1 << 20'
// expect: race=proved
struct Tensor {
  long count[2], stride[2];
  float* data;
};

__global__ void clear(float* x, long stride) {
  x[blockIdx.x * stride + threadIdx.x] = 0;
}

void clear_rows(const Tensor* t) {
  if (t->count[0] < 1 || t->count[0] > 1024) return;
  cudaDeviceSynchronize();
  clear<<<t->count[1], t->count[0]>>>(t->data, t->stride[1]);
}
