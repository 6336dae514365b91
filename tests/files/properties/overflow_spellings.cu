// What a compiler or raddle folds or expands must neither hide a fault nor be taken for one.
// flags: --kernel folded --block 4
// expect: overflow=refuted@20
// flags: --kernel underflow --block 4
// expect: overflow=refuted@25
// flags: --kernel times_zero --block 4
// expect: overflow=refuted@30
// flags: --kernel least_remainder --block 4
// expect: overflow=refuted@34
// flags: --kernel spelt_remainder --block 4
// expect: overflow=proved
// flags: --kernel ring --block 4
// expect: overflow=proved
// flags: --kernel funnel --block 4
// expect: overflow=proved
// flags: --kernel text --block 4 --assume 'all i in 0..4: t[i] >= 0'
// expect: assert=refuted@52
__global__ void folded(int* p) {
  unsigned rows = 70000, cols = 70000;
  p[(rows - 1) * cols + threadIdx.x] = 0;
}

__global__ void underflow(int* p) {
  unsigned first = 0;
  p[first - 1] = 0;
}

__global__ void times_zero(int* p, int n) {
  int stride = 0;
  p[(int)blockIdx.x / n * stride] = 0;
}

__global__ void least_remainder(int* p, int a, int b) {
  if (b) p[a % b] = 0;
}

__global__ void spelt_remainder(int* p, unsigned key) {
  unsigned hash = key * 2654435761u;
  p[hash - hash / 1000 * 1000] = 0;
}

__global__ void ring(int* p, unsigned char head) {
  head++;
  p[head] = 0;
}

__global__ void funnel(int* p, unsigned low, unsigned high) {
  p[__funnelshift_r(low, high, high)] = 0;
}

__global__ void text(const char16_t* t) {
  assert(t[threadIdx.x] < 32768);
}
