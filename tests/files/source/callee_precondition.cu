// flags: --block 64 --grid 1
// expect: assert=refuted@5
// Only the kernel's own precondition is promised by the host.
__device__ void put(int *out, int at) {
  __requires(at < 32);
  out[at] = 1;
}

__global__ void fill(int *out) { put(out, threadIdx.x); }
