// An empty global in shared memory is the dynamic shared memory.
// flags:
// expect: bounds=proved
module attributes {gpu.container_module} {
gpu.module @m {
  memref.global "private" @smem : memref<0xf32, 3> {alignment = 16 : i64}
  gpu.func @k(%v: f32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %t = gpu.thread_id x
    %s = memref.get_global @smem : memref<0xf32, 3>
    %a = memref.reinterpret_cast %s to offset: [0], sizes: [32], strides: [1] : memref<0xf32, 3> to memref<32xf32, 3>
    memref.store %v, %a[%t] : memref<32xf32, 3>
    gpu.return
  }
}}
