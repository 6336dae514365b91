// A launch that may have been missed leaves every launch to be checked.
// flags: --from-host --kernel 'fill<1>'
// expect: bounds=refuted@16 warning=never
// flags: --from-host --kernel 'fill<2>'
// expect: bounds=refuted@16 warning=passed
// flags: --from-host --kernel 'fill<3>'
// expect: bounds=refuted@16 warning=variable
// flags: --from-host --kernel 'fill<4>'
// expect: bounds=proved
// flags: --from-host --kernel 'fill<5>'
// expect: bounds=refuted@16
// flags: --from-host --kernel 'fill<6>'
// expect: race=refuted@17
template <int WAY> __global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
  out[threadIdx.x] = 1;
}

template __global__ void fill<1>(int*);
void enlist(void (*)(int*));
void (*fallback)(int*) = fill<3>;
void later(void (*)(int*, int));
static void callback(int* out, int threads) { fill<5><<<1, threads>>>(out); }

void run(int* out) {
  enlist(fill<2>);
  fill<2><<<1, 32>>>(out);
  fill<3><<<1, 32>>>(out);
  cudaFuncSetAttribute(fill<4>, cudaFuncAttributeMaxDynamicSharedMemorySize, 0);
  fill<4><<<1, 32>>>(out);
  callback(out, 32);
  later(callback);
  // The kernel reads no y, and still has two rows of threads.
  fill<6><<<1, dim3(32, 2)>>>(out);
}
