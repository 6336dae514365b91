// Transposes a matrix in tiles. With PAD = 0, a column of the tile lies in one bank.
template <int PAD> __global__ void transpose(const float *in, float *out, int width, int height) {
  __shared__ float tile[32][32 + PAD];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  if (x < width && y < height)
    tile[threadIdx.y][threadIdx.x] = in[y * width + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  if (x < height && y < width)
    out[y * height + x] = tile[threadIdx.x][threadIdx.y];
}

template __global__ void transpose<0>(const float *, float *, int, int);
template __global__ void transpose<1>(const float *, float *, int, int);
