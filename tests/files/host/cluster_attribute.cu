// The host gives the clusters' size in an attribute, which is not followed.
// flags: --from-host --only assert -- --offload-arch=sm_90
// expect: assert=unknown
#include <cassert>

__global__ void k() {
  unsigned n;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(n));
  assert(n == 2);
}

void run() {
  cudaLaunchAttribute a;
  a.id = cudaLaunchAttributeClusterDimension;
  a.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t how = {};
  how.gridDim = 4;
  how.blockDim = 32;
  how.attrs = &a;
  how.numAttrs = 1;
  cudaLaunchKernelEx(&how, k);
}
