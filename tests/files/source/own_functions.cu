// Functions with no body are the user's own, though OpenCL has builtins of these names.
__device__ void barrier(int id);
__device__ int shuffle(int value, int lane);

// flags: --kernel waits --block 64 --grid 1
// expect: race=unknown reason=barrier
__global__ void waits(int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = 1;
  barrier(1);
  out[threadIdx.x] = s[63 - threadIdx.x];
}

// flags: --kernel shuffles --block 64 --grid 1
// expect: race=unknown reason=shuffle
__global__ void shuffles(int* out) { out[shuffle(threadIdx.x, 0)] = threadIdx.x; }
