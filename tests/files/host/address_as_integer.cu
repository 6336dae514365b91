// An address escapes as a number too.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

void query(unsigned long where);

void run(int* out) {
  int n = 32;
  query((unsigned long)&n);
  fill<<<1, n>>>(out);
}
