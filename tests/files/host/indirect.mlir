// A launch through a function's address counts, and a memref that is loaded may be any.
// flags: --from-host --entry reloads
// expect: race=unknown
// flags: --from-host
// expect: race=refuted@11,12
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @shift(%out: memref<65xf32>, %in: memref<65xf32>) kernel {
      %i = gpu.thread_id x
      %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
      %value = memref.load %in[%next] : memref<65xf32>
      memref.store %value, %out[%i] : memref<65xf32>
      gpu.return
    }
  }

  func.func private @launch(%out: memref<65xf32>) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @kernels::@shift blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%out : memref<65xf32>, %out : memref<65xf32>)
    return
  }

  func.func @indirectly(%data: memref<65xf32>) {
    %callee = func.constant @launch : (memref<65xf32>) -> ()
    func.call_indirect %callee(%data) : (memref<65xf32>) -> ()
    return
  }

  func.func @reloads(%cell: memref<memref<65xf32>>) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %out = memref.load %cell[] : memref<memref<65xf32>>
    %in = memref.load %cell[] : memref<memref<65xf32>>
    gpu.launch_func @kernels::@shift blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%out : memref<65xf32>, %in : memref<65xf32>)
    return
  }
}
