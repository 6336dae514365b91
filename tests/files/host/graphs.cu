// A node of a graph counts as a launch wherever its parameters are set.
// flags: --from-host -DTHREADS=256 --kernel 'fill<1>'
// expect: bounds=proved
// flags: --from-host -DTHREADS=257 --kernel 'fill<1>'
// expect: bounds=refuted@17
// flags: --from-host -DTHREADS=256 --kernel 'fill<2>'
// expect: bounds=proved
// flags: --from-host -DTHREADS=257 --kernel 'fill<2>'
// expect: bounds=refuted@17
// flags: --from-host -DTHREADS=256 --kernel 'fill<3>'
// expect: bounds=refuted@17 warning=passed
// flags: --from-host -DTHREADS=256 -DCHANGED --kernel 'fill<1>'
// expect: bounds=refuted@17 warning=node
template <int WAY> __global__ void fill(int* out, int first) {
  extern __shared__ int staged[];
  __shared__ int tile[256];
  tile[threadIdx.x + first] = 1;
  if (WAY != 3) staged[threadIdx.x] = 1;
}

static cudaKernelNodeParams node_of(void* kernel, int threads, void** arguments) {
  cudaKernelNodeParams node = {};
  node.func = kernel, node.gridDim = 7, node.blockDim = threads, node.kernelParams = arguments;
  node.sharedMemBytes = threads * sizeof(int);
  return node;
}

void build(cudaGraph_t graph, cudaGraphExec_t ready, int* out, void** packed) {
  int first = 0;
  void* arguments[] = {&out, &first};
  cudaGraphNode_t node;
  auto added = node_of((void*)fill<1>, THREADS, arguments);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &added);
  auto replaced = node_of((void*)fill<2>, THREADS, arguments);
  cudaGraphExecKernelNodeSetParams(ready, node, &replaced);
  auto opaque = node_of((void*)fill<3>, THREADS, nullptr);
  opaque.extra = packed;
  cudaGraphKernelNodeSetParams(node, &opaque);
}

#ifdef CHANGED
void widen(cudaGraphNode_t node) {
  cudaKernelNodeParams parameters;
  cudaGraphKernelNodeGetParams(node, &parameters);
  parameters.blockDim = 1024;
  cudaGraphKernelNodeSetParams(node, &parameters);
}
#endif
