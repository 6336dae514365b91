// flags: --grid 1
// expect: bounds=proved assuming=promise
__device__ unsigned row() { return threadIdx.y; }

__global__ void k(int *out) {
  __shared__ int tile[8][32];
  __builtin_assume(threadIdx.x < 32 && row() < 8);
  tile[blockDim.y - 1 - row()][blockDim.x - 1 - threadIdx.x] = 0;
}
