#include <cuda_pipeline.h>

// flags: --kernel copy --block 4 --grid 1 --only alignment
// expect: alignment=refuted@7
__global__ void copy(int* in) {
  __shared__ __align__(16) int s[32];
  __pipeline_memcpy_async(s + 4 * threadIdx.x + 1, in, 16);
}

// flags: --kernel product --block 32 --grid 1 --only divergence
// expect: divergence=refuted@15,16
__global__ void product(double* out) {
  double x = 0, y = 0;
  if (threadIdx.x & 1)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%0},{%1},{%0,%1};" : "+d"(x), "+d"(y));
  __syncthreads();
  out[threadIdx.x] = x;
}

// flags: --kernel quotient --block 1 --grid 1 --only overflow
// expect: overflow=refuted@24
__global__ void quotient(int* out) {
  int least = -2147483647 - 1, divisor = -1;
  if (least / divisor < 0) out[0] = 1;
}

// flags: --kernel fast --block 1 --grid 1
// expect: race=proved assuming=fast
__global__ void fast(float* out) { out[0] = __sinf(out[0]); }
