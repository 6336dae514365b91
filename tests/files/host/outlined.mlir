// An outlined kernel gets the sizes, views and overlaps of the functions that launch it.
// flags: --from-host --entry fitting
// expect: race=proved bounds=proved
// flags: --from-host --entry rounded_up
// expect: race=proved bounds=refuted@13
// flags: --from-host --entry in_place
// expect: race=refuted@12,13
module attributes {gpu.container_module} {
  gpu.module @first {
    gpu.func @fill(%out: memref<?xf32>, %in: memref<?xf32, strided<[1], offset: ?>>) kernel {
      %i = gpu.global_id x
      %value = memref.load %in[%i] : memref<?xf32, strided<[1], offset: ?>>
      memref.store %value, %out[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func private @log(index)

  func.func private @launch(%out: memref<?xf32>, %in: memref<?xf32>, %from: index, %n: index, %blocks: index) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %part = memref.subview %in[%from] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    gpu.launch_func @first::@fill blocks in (%blocks, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%out : memref<?xf32>, %part : memref<?xf32, strided<[1], offset: ?>>)
    return
  }

  func.func @fitting(%rows: index) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c1000 = arith.constant 1000 : index
    %is_small = arith.cmpi ult, %rows, %c1000 : index
    cf.assert %is_small, "too many rows"
    %n = arith.muli %rows, %c64 : index
    %out = gpu.alloc (%n) : memref<?xf32>
    %in = gpu.alloc (%n) : memref<?xf32>
    func.call @log(%n) : (index) -> ()
    func.call @launch(%out, %in, %c0, %n, %rows) : (memref<?xf32>, memref<?xf32>, index, index, index) -> ()
    return
  }

  func.func @rounded_up(%n: index) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %blocks = arith.ceildivui %n, %c64 : index
    %out = gpu.alloc (%n) : memref<?xf32>
    %in = gpu.alloc (%n) : memref<?xf32>
    func.call @launch(%out, %in, %c0, %n, %blocks) : (memref<?xf32>, memref<?xf32>, index, index, index) -> ()
    return
  }

  func.func @in_place(%data: memref<?xf32>) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    func.call @launch(%data, %data, %c1, %c64, %c1) : (memref<?xf32>, memref<?xf32>, index, index, index) -> ()
    return
  }
}
