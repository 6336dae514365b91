// flags: --block 2 --grid 1
// expect: race=refuted@6,9
// CUDA's atomics are relaxed, so the flag publishes nothing.
__global__ void publish(int *data, int *flag, int *out) {
  if (threadIdx.x == 0) {
    *data = 1;
    atomicExch(flag, 1);
  } else if (atomicAdd(flag, 0) == 1) {
    *out = *data;
  }
}
