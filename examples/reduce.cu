// Each block sums its part of `input`. With -DFORGET, a barrier is missing.
__global__ void reduce(const int *input, int *out, int n) {
  __shared__ int tile[256];
  int t = threadIdx.x;
  int i = blockIdx.x * blockDim.x + t;
  tile[t] = i < n ? input[i] : 0;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s)
      tile[t] += tile[t + s];
#ifndef FORGET
    __syncthreads();
#endif
  }
  if (t == 0)
    out[blockIdx.x] = tile[0];
}
