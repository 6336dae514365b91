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

// The toolkit has these two, though, as votes. Only replay works out their results.
__device__ unsigned any(unsigned holds);
__device__ unsigned all(unsigned holds);

// flags: --kernel votes --block 32 --grid 1 --arg below=1
// expect: race=refuted@27
// flags: --kernel votes --block 32 --grid 1 --arg below=32
// expect: race=unknown
__global__ void votes(int* out, int below) {
  if (any(threadIdx.x < below) && !all(threadIdx.x < below)) out[0] = threadIdx.x;
}

// flags: --kernel stores_vote --block 32 --grid 1
// expect: race=proved
__global__ void stores_vote(int* out, int below) { out[threadIdx.x] = any(threadIdx.x < below); }
