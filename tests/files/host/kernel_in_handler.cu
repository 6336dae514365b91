// Only the handler passes on the kernel's address.
// flags: --from-host --kernel fill --only bounds
// expect: bounds=refuted@6
__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

void prepare();
void fallback(void (*)(int*));

void run(int* out) {
  fill<<<1, 32>>>(out);
  try {
    prepare();
  } catch (...) {
    fallback(fill);
  }
}
