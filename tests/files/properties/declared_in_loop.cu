// A variable starts unset each time that its declaration is reached.

// flags: --kernel in_body --block 4 --grid 1 --only uninit
// expect: uninit=refuted@9
__global__ void in_body(int* out) {
  for (int i = 0; i < 2; i++) {
    int x;
    if (i == 0) x = 1;
    out[2 * threadIdx.x + i] = x;
  }
}

__device__ int pick(int i) {
  int x;
  if (i == 0) x = 1;
  return x;
}

// flags: --kernel in_helper --block 4 --grid 1 --only uninit
// expect: uninit=refuted@22
__global__ void in_helper(int* out) {
  for (int i = 0; i < 2; i++) out[2 * threadIdx.x + i] = pick(i);
}

// flags: --kernel before_loop --block 4 --grid 1 --only uninit
// expect: uninit=proved
__global__ void before_loop(int* out) {
  int x;
  for (int i = 0; i < 2; i++) {
    if (i == 0) x = 1;
    out[2 * threadIdx.x + i] = x;
  }
}

// The choice keeps `x` in memory.
// flags: --kernel in_memory --block 4 --grid 1 --only uninit
// expect: uninit=refuted@42
__global__ void in_memory(int* out, int n) {
  int x, y = 0;
  int* both[2] = {&x, &y};
  *both[n & 1] = 1;
  out[threadIdx.x] = x;
}

// Arrays are unset only once, whether they stay in memory or not, and the proof says so.
// flags: --kernel arrays --block 4 --grid 1 --only uninit --arg which=1
// expect: uninit=proved assuming=iterations
// flags: --kernel arrays --block 4 --grid 1 --only race
// expect: race=proved not_assuming=iterations
// flags: --kernel pairs --block 4 --grid 1 --only uninit
// expect: uninit=proved assuming=iterations
__global__ void arrays(int* out, int which) {
  for (int i = 0; i < 2; i++) {
    int x[2];
    x[which & 1] = i;
    out[2 * threadIdx.x + i] = x[which & 1];
  }
}

__global__ void pairs(int* out) {
  for (int i = 0; i < 2; i++) {
    struct { int x, y; } pair;
    if (i == 0) pair.x = 1;
    out[2 * threadIdx.x + i] = pair.x;
  }
}
