// Rounded upward, the index is 4.
// flags:
// expect: bounds=unknown
gpu.module @m {
gpu.func @k(%out: memref<4xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
  %x = arith.constant 3.0000000001 : f64
  %y = arith.truncf %x upward : f64 to f32
  %z = math.ceil %y : f32
  %w = arith.fptosi %z : f32 to i32
  %i = arith.index_cast %w : i32 to index
  %c1 = arith.constant 0 : index
  %j = arith.addi %i, %c1 : index
  memref.store %z, %out[%j] : memref<4xf32>
  gpu.return
}}
