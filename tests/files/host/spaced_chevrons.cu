// Visual Studio's editor puts spaces into the chevrons of a launch.
// flags: --from-host --kernel fill<64>
// expect: bounds=proved assuming=launched
// flags: --from-host --kernel fill<32>
// expect: bounds=refuted@8
template <int N> __global__ void fill(int* out) {
  __shared__ int tile[N];
  tile[threadIdx.x] = 1;
}

void run(int* out) {
  fill<64> << <1, 64 >> > (out);
  fill<32> << <1, 64 >> > (out);
}
