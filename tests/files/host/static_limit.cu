// No witness may choose the limit, which is never above 256.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=unknown
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

static int limit = 128;

void set_limit(int n) { limit = n < 256 ? n : 256; }

void run(int* out, int n) {
  if (n > limit) return;
  fill<<<1, n>>>(out);
}
