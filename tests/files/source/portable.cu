// HIP's header under a condition does not make a `.cu` file HIP.
// flags: --block 2 --grid 1
// expect: race=refuted@10
#ifdef USE_ROCM
#include <hip/hip_runtime.h>
#endif

__global__ void k(int* out) {
#if __CUDA_ARCH__ >= 800
  out[0] = threadIdx.x;
#endif
}
