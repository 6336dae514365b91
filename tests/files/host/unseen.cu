// What the optimiser or raddle cannot follow must give no proof, and no witness that the host cannot make.
// flags: --from-host --entry copied --kernel shift
// expect: race=unknown
// flags: --from-host --entry reloaded --kernel shift
// expect: race=unknown
// flags: --from-host --entry mapped --kernel shift
// expect: race=refuted@18
// flags: --from-host --entry managed --kernel poke
// expect: bounds=refuted@20
// flags: --from-host --entry jumps --kernel poke
// expect: bounds=refuted@20 warning=setjmp
// flags: --from-host --entry returns --kernel poke
// expect: bounds=refuted@20 warning=address
// flags: --from-host --entry counts --kernel poke
// expect: bounds=unknown
#include <csetjmp>

__global__ void shift(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x + 1]; }

__global__ void poke(unsigned n) { __shared__ volatile int tile[256]; tile[n] = 1; }

void other();
int *first, *second;
__managed__ unsigned result;
jmp_buf place;

void copied() { cudaMalloc(&first, 400), second = first, other(), shift<<<1, 32>>>(first, second); }
void reloaded() { int* old = first; other(), shift<<<1, 32>>>(old, first); }

void mapped() {
  int *host, *device;
  cudaHostAlloc(&host, 400, 2), cudaHostGetDevicePointer(&device, host, 0);
  shift<<<1, 32>>>(host, device);
}

void managed() { result = 0, cudaDeviceSynchronize(), poke<<<1, 1>>>(result); }

void jumps() {
  volatile unsigned n = 0;
  setjmp(place);
  poke<<<1, 1>>>(n);
  n = 256, longjmp(place, 1);
}

auto returns() { return poke<<<1, 1>>>(0), poke; }

void counts() {
  static unsigned calls = 0;
  poke<<<1, 1>>>(calls);
  calls += calls < 255;
}
