// expect: error=closed
gpu.module @kernels {
  gpu.func @cut() kernel {
    gpu.barrier
