// In each, something other than the host's own code changes `count` between the allocation and the launch.
// flags: --from-host -DWAY=1
// expect: bounds=refuted@11
// flags: --from-host -DWAY=2
// expect: bounds=refuted@11
// flags: --from-host -DWAY=3
// expect: bounds=refuted@11
#include <cstdio>

__global__ void fill(int* out, size_t n) {
  if (threadIdx.x < n) out[threadIdx.x] = 0;
}

size_t count;
void grow(void*);

void filled() {
  int *out, *spare;
  cudaMalloc(&spare, 4);
#if WAY == 1
  size_t* pinned;
  cudaMallocHost(&pinned, sizeof count);
  grow(pinned);
  size_t& count = *pinned;
#elif WAY == 2
  cudaLaunchHostFunc(0, grow, nullptr);
#else
  char* text;
  FILE* stream = open_memstream(&text, &count);
#endif
  if (count > 1000) return;
  cudaMalloc(&out, count * sizeof(int));
#if WAY == 1
  cudaFree(spare);
#elif WAY == 2
  cudaDeviceSynchronize();
#else
  fprintf(stream, "%d", 1000), fflush(stream);
#endif
  fill<<<1, 256>>>(out, count);
}
