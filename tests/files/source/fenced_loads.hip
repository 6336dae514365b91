// A release fence ends loads to shared memory. A wait for `lgkmcnt` does not.
#include <hip/hip_runtime.h>
#define IN(space, pointer) (__attribute__((address_space(space))) void *)(pointer)

// flags: --block 64 --grid 1 --kernel fenced
// expect: race=proved assuming=fence
__global__ void fenced(const int *in, int *out) {
  __shared__ int tile[64];
  __builtin_amdgcn_global_load_lds(IN(1, in + threadIdx.x), IN(3, tile), 4, 0, 0);
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

// flags: --block 64 --grid 1 --kernel counted
// expect: race=refuted@18,21
__global__ void counted(const int *in, int *out) {
  __shared__ int tile[64];
  __builtin_amdgcn_global_load_lds(IN(1, in + threadIdx.x), IN(3, tile), 4, 0, 0);
  __builtin_amdgcn_s_waitcnt(0xc07f);
  __builtin_amdgcn_s_barrier();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
