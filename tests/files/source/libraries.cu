// flags: --block 64
// expect: race=proved
// Host code that calls cuBLAS, launches by configuration, and leans on the headers that nvcc includes unasked.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <omp.h>

template <class T> __global__ void twice(T *data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

bool run(cublasHandle_t blas, float *data, float *host) {
  cudaLaunchConfig_t launch = {};
  cudaStreamCreateWithFlags(&launch.stream, cudaStreamNonBlocking);
  cudaLaunchKernelEx(&launch, twice<float>, std::move(data));
  memset(host, 0, 256);
  float scale = expf(host[omp_get_thread_num()]);
  return cublasSscal(blas, 64, &scale, data, 1) == CUBLAS_STATUS_SUCCESS;
}
