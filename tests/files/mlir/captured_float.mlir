// A variable of the host's loop has its own type, and not that of the counter.
// flags:
// expect: race=proved bounds=proved
func.func @f(%out: memref<32xf32>, %x0: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %r = scf.for %i = %c0 to %c32 step %c1 iter_args(%x = %x0) -> (f32) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
      memref.store %x, %out[%tx] : memref<32xf32>
      gpu.terminator
    }
    %y = arith.addf %x, %x : f32
    scf.yield %y : f32
  }
  return
}
