// flags: --kernel rows --block 32 --assume 'cols >= 0 && cols <= 4096 && grid.x <= 1024'
// expect: alignment=refuted@15
// flags: --kernel rows --block 32 --assume 'cols >= 0 && cols <= 4096 && grid.x <= 1024 && cols % 4 == 0'
// expect: alignment=proved assuming=256
// flags: --kernel pair --block 32 --grid 1 --alias y=x+16
// expect: alignment=proved
// flags: --kernel pair --block 32 --grid 1 --alias y=x+8
// expect: alignment=refuted@19
// flags: --kernel staged --block 32 --grid 1
// expect: alignment=refuted@25
// flags: --kernel staged_aligned --block 32 --grid 1
// expect: alignment=proved
__global__ void rows(float* x, int cols) {
  float4* row = reinterpret_cast<float4*>(x + blockIdx.x * cols);
  row[threadIdx.x] = make_float4(0, 0, 0, 0);
}

__global__ void pair(const float4* x, float4* y) {
  y[2 * threadIdx.x] = x[2 * threadIdx.x];
}

__global__ void staged(const float4* x) {
  __shared__ float tile[128];
  float4* wide = reinterpret_cast<float4*>(tile);
  wide[threadIdx.x] = x[threadIdx.x];
}

__global__ void staged_aligned(const float4* x) {
  __shared__ __align__(16) float tile[128];
  float4* wide = reinterpret_cast<float4*>(tile);
  wide[threadIdx.x] = x[threadIdx.x];
}
