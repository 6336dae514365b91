// The entry point makes its second launch through a pointer.
// flags: --from-host --entry run --only bounds
// expect: bounds=refuted@8
#include <thread>

__global__ void fill(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
}

void run(int* out) {
  fill<<<1, 32>>>(out);
  std::thread t([=] { fill<<<1, 512>>>(out); });
  t.join();
}
