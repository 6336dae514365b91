// The race needs a float that the host never passes.
// flags: --from-host --only race
// expect: race=unknown
__global__ void scale(int* out, float p) {
  if (p == 0.0f) out[0] = threadIdx.x;
}

void run(int* out, bool half) { scale<<<1, 32>>>(out, half ? 0.5f : 0.25f); }
