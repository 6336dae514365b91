// A flat index is split into digits in several spellings, and put together with strides that may leave gaps.
// flags: --block 128 --kernel by_products --assume 'a >= 1 && b >= 1 && c >= 1'
// expect: race=proved
// flags: --block 128 --kernel by_subtraction --assume 'a >= 1 && b >= 1 && first >= 4 && second >= a * first && third >= b * second'
// expect: race=proved
// flags: --block 128 --kernel by_subtraction --assume 'a >= 1 && b >= 1 && first >= 3 && second >= a * first && third >= b * second'
// expect: race=refuted@29
// flags: --block 128 --kernel by_subtraction --assume 'a >= 1 && b >= 1 && first >= 4 && second >= a * first && third >= b * second - 1'
// expect: race=refuted@29
// flags: --block 128 --kernel partners --assume 'stride >= 1 && (stride & (stride - 1)) == 0 && stride <= 1 << 20 && grid.x <= 4096'
// expect: race=proved
// flags: --block 128 --kernel partners --assume 'stride >= 1 && stride <= 1 << 20 && grid.x <= 4096'
// expect: race=refuted@35
__global__ void by_products(float* out, int a, int b, int c) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int x = i % a, y = i / a % b, z = i / (a * b) % c, w = i / (a * b * c);

  out[((w * b + y) * c + z) * a + x] = 0;
}

__global__ void by_subtraction(char* out, long n, long a, long b, long first, long second, long third) {
  long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  long z = i / (a * b);
  long y = (i - z * a * b) / a;
  long x = i - z * a * b - y * a;
  long offset = x * first + y * second + z * third;

  *(float*)(out + offset) = 0;
}

__global__ void partners(unsigned* keys, unsigned stride) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned low = 2 * i - (i & (stride - 1));
  keys[low] = keys[low + stride] = 0;
}
