// Two allocations from one operation are in use at once.
// flags:
// expect: bounds=unknown
gpu.module @m {
gpu.func @k(%out: memref<4xi32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c100 = arith.constant 100 : index
  %v = arith.constant 0 : i32
  %first = memref.alloc() : memref<1xindex>
  memref.store %c0, %first[%c0] : memref<1xindex>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%old = %first) -> (memref<1xindex>) {
    %new = memref.alloc() : memref<1xindex>
    memref.store %c0, %new[%c0] : memref<1xindex>
    %j = memref.load %old[%c0] : memref<1xindex>
    memref.store %v, %out[%j] : memref<4xi32>
    memref.store %c100, %new[%c0] : memref<1xindex>
    scf.yield %new : memref<1xindex>
  }
  gpu.return
}}
