// flags: --only uninit --kernel tail --block 64 --arg n=64
// expect: uninit=proved
// flags: --only uninit --kernel tail --block 64
// expect: uninit=refuted@36
// flags: --only uninit --kernel dropped --block 64
// expect: uninit=proved
// flags: --only uninit --kernel times_zero --block 64
// expect: uninit=refuted@47
// flags: --only uninit --kernel bins --arg cleared=256
// expect: uninit=proved
// flags: --only uninit --kernel bins --arg cleared=255
// expect: uninit=refuted@55
// flags: --only uninit --kernel too_late --block 64
// expect: uninit=refuted@59
// flags: --only uninit --kernel rotating --block 64 --arg first=0
// expect: uninit=proved
// flags: --only uninit --kernel rotating --block 64 --arg first=1
// expect: uninit=refuted@68
// flags: --only uninit --kernel variable --assume 'n > 0'
// expect: uninit=proved
// flags: --only uninit --kernel variable
// expect: uninit=refuted@76
// flags: --only uninit --kernel array --arg filled=8
// expect: uninit=proved
// flags: --only uninit --kernel array --arg filled=7
// expect: uninit=refuted@81
// flags: --only uninit --kernel copied --block 32 --arg parts=4
// expect: uninit=proved
// flags: --only uninit --kernel copied --block 32 --arg parts=3
// expect: uninit=refuted@86

__global__ void tail(float* out, const float* in, int n) {
  __shared__ float t[64];
  if (threadIdx.x < n) t[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = t[63 - threadIdx.x];
}
__global__ void dropped(float* out, const float* in, int n) {
  __shared__ float t[64];
  if (threadIdx.x < n) t[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float last = t[63 - threadIdx.x];
  out[threadIdx.x] = 63 - (int)threadIdx.x < n ? last : 0.0f;
}
__global__ void times_zero(int* out) {
  __shared__ int t[64];
  out[threadIdx.x] = 0 * t[threadIdx.x];
}
__global__ void bins(int* out, const int* in, int cleared) {
  __shared__ int count[256];
  for (int i = threadIdx.x; i < cleared; i += blockDim.x) count[i] = 0;
  __syncthreads();
  atomicAdd(&count[in[threadIdx.x] & 255], 1);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = count[255];
}
__global__ void too_late(int* out) {
  __shared__ int t[64];
  out[threadIdx.x] = t[threadIdx.x ^ 1];
  __syncthreads();
  t[threadIdx.x] = 1;
}
__global__ void rotating(int* out, const int* in, int n, int first) {
  __shared__ int t[2][64];
  t[first][threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int k = 0; k < n; k++) {
    out[k * 64 + threadIdx.x] = t[k & 1][63 - threadIdx.x];
    t[(k + 1) & 1][threadIdx.x] = in[k];
    __syncthreads();
  }
}
__global__ void variable(int* out, int n) {
  int v;
  if (n > 0) v = n;
  out[0] = v;
}
__global__ void array(int* out, const int* in, int filled) {
  int a[8];
  for (int k = 0; k < filled; k++) a[k] = k;
  out[a[in[0] & 7]] = 1;
}
__global__ void copied(float4* out, int parts) {
  __shared__ float4 t[32];
  for (int k = 0; k < parts; k++) ((float*)&t[threadIdx.x])[k] = 1;
  out[threadIdx.x] = t[threadIdx.x];
}
