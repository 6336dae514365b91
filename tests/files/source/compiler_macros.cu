// flags: --block 64 --grid 1
// expect: race=proved
// flags: --block 64 --grid 1 -- -U__NVCC__
// expect: race=refuted@14
// flags: --block 64 --grid 1 -- --cuda-gpu-arch=sm_60 --cuda-gpu-arch=sm_90a --cuda-gpu-arch=sm_110
// expect: race=proved
// flags: --block 64 --grid 1 -- --cuda-gpu-arch=sm_100f
// expect: race=refuted@14
__global__ void k(int *out) {
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 9 && !defined(__clang__) && defined(__CUDA_RUNTIME_H__) && \
    __CUDA_ARCH_FAMILY_SPECIFIC__ != 1000
  out[threadIdx.x] = 1;
#else
  out[0] = threadIdx.x;
#endif
}
