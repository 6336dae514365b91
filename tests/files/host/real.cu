// What real hosts do on the way to a launch.
// flags: --from-host --entry asks_first
// expect: bounds=proved assuming=real.cu
// flags: --from-host --entry registers_first
// expect: warning=address
// flags: --from-host --entry rounds_up
// expect: bounds=proved
// flags: --from-host --entry rounds_too_far
// expect: bounds=refuted@28
// flags: --from-host --entry rounds_a_float
// expect: bounds=proved
// flags: --from-host --entry takes_shape --assume 'threads.x <= 64 && threads.y == 1 && threads.z == 1'
// expect: bounds=proved race=proved
// flags: --from-host --entry takes_shape
// expect: bounds=refuted@28
// flags: --from-host --entry calls_more -DMORE
// expect: bounds=proved
// flags: --from-host --entry uses_missing_constant -DMORE
// expect: bounds=unknown
#include <cmath>
#include <map>

void remember(const void* kernel);

__global__ void fill(float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;

  data[i] = 0;
}

static float* floats(int count) {
  float* data;
  cudaMalloc(&data, count * sizeof(float));
  return data;
}

template <bool tells_others> static int registers_of(const void* kernel) {
  static std::map<const void*, int> known;
  cudaFuncAttributes attributes;
  if (tells_others) remember(kernel);
  if (!known.count(kernel)) cudaFuncGetAttributes(&attributes, kernel), known[kernel] = attributes.numRegs;
  return known[kernel];
}

void asks_first() {
  if (registers_of<false>((const void*)fill) < 64) fill<<<1, 64>>>(floats(64));
}

void registers_first() {
  if (registers_of<true>((const void*)fill) < 64) fill<<<1, 65>>>(floats(64));
}

void rounds_up(int n) {
  if (n > 0 && n < 1 << 28) fill<<<ceil(n / 96.0), 96>>>(floats(n + 95));
}

void rounds_too_far(int n) {
  if (n > 0 && n < 1 << 28) fill<<<ceil(n / 96.0), 96>>>(floats(n + 94));
}

void rounds_a_float(int n) {
  if (n > 0 && n <= 1 << 24) fill<<<ceilf(n / 64.0f), 64>>>(floats(n + 63));
}

void takes_shape(dim3 threads) { fill<<<1, threads>>>(floats(64)); }

#ifdef MORE
void calls_more(int n) {
  if (n < 1 || n > 1000) return;
  cudaDeviceSetLimit(cudaLimitStackSize, n);
  traceBegin("fill");
  fill<<<n, 32>>>(floats(32 * n));
}

void uses_missing_constant() { fill<<<1, (int)THREADS>>>(floats(64)); }
#endif
