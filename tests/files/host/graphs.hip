// HIP orders the fields of a kernel node in its own way.
// flags: --from-host -DTHREADS=64
// expect: bounds=proved
// flags: --from-host -DTHREADS=65
// expect: bounds=refuted@8
__global__ void fill(int first) {
  extern __shared__ int tile[];
  tile[threadIdx.x + first] = 1;
}

void build(hipGraph_t graph) {
  int first = 0;
  void* arguments[] = {&first};
  hipKernelNodeParams parameters = {};
  parameters.func = (void*)fill, parameters.gridDim = 300, parameters.blockDim = THREADS;
  parameters.sharedMemBytes = 256, parameters.kernelParams = arguments;
  hipGraphNode_t node;
  hipGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
}
