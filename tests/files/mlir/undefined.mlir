// expect: error=undefined
gpu.module @kernels {
  gpu.func @typo(%out: memref<f32>) kernel {
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }
}
