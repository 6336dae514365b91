// A test of a pointer's space is answered where the buffer is plain.

// flags: --kernel right_spaces --block 64
// expect: race=proved
__global__ void right_spaces(int *out) {
  __shared__ int tile[64];
  if (!__isShared(tile + threadIdx.x) || __isShared(out) || !__isGlobal(out + 1) || __isGlobal(tile)) out[0] = threadIdx.x;
}

// flags: --kernel branch_is_taken --block 64
// expect: race=refuted@14
__global__ void branch_is_taken(int *out) {
  __shared__ int tile[64];
  if (__isShared(tile + threadIdx.x)) out[0] = threadIdx.x;
}

// flags: --kernel handed_pointer --block 64 --grid 1
// expect: race=proved
__global__ void handed_pointer(int* out) {
  __shared__ int* slot[64];
  slot[threadIdx.x] = out + threadIdx.x;
  __syncthreads();
  *slot[threadIdx.x ^ 1] = threadIdx.x;
}
