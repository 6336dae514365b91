// flags: --kernel whole --block 64
// expect: lanes=proved
// flags: --kernel whole --block 48
// expect: lanes=refuted@20
// flags: --kernel half --block 64 --arg writers=1
// expect: lanes=proved
// flags: --kernel half --block 64 --arg writers=2
// expect: lanes=refuted@27
// flags: --kernel outsider --block 32
// expect: lanes=refuted@32
// flags: --kernel stranded --block 32
// expect: lanes=refuted@36,37
// flags: --kernel balloted --block 64
// expect: lanes=proved
// flags: --kernel short_warp --block 180
// expect: lanes=proved
__global__ void whole(const float* x, float* out) {
  float sum = x[threadIdx.x];
  for (int gap = 16; gap > 0; gap >>= 1) sum += __shfl_xor_sync(~0u, sum, gap);
  out[threadIdx.x] = sum;
}

__global__ void half(const float* x, float* out, int writers) {
  if (threadIdx.x >= 16) return;
  float sum = x[threadIdx.x];
  for (int gap = 8; gap > 0; gap >>= 1) sum += __shfl_down_sync(0xffff, sum, gap);
  if (threadIdx.x < writers) out[threadIdx.x] = sum;
}

__global__ void outsider(int* out) {
  if (threadIdx.x < 17)
    out[threadIdx.x] = __any_sync(0xffff, out[threadIdx.x]);
}

__global__ void stranded(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __any_sync(~0u, out[threadIdx.x]);
  __syncthreads();
}

__global__ void balloted(int* out, int n) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < n);
  if (threadIdx.x < n) out[threadIdx.x] = __any_sync(mask, out[threadIdx.x]);
  __syncthreads();
}

__global__ void short_warp(const float* x, float* out) {
  int lane = threadIdx.x % 32, present = min(32, (int)(blockDim.x - threadIdx.x) + lane);
  float sum = x[threadIdx.x];
  for (int gap = 16; gap > 0; gap >>= 1) {
    float other = __shfl_down_sync(~0u >> (32 - present), sum, gap);
    if (lane + gap < present) sum += other;
  }
  out[threadIdx.x] = sum;
}
