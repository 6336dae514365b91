// A variable of the host's loop is wider than its counter.
// flags:
// expect: bounds=refuted@15
func.func @f(%out: memref<256xf32>, %k0: index) {
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %v = arith.constant 1.0 : f32
  %r = scf.for %i = %z to %o step %o iter_args(%k = %k0) -> (index) : i32 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %w = arith.index_cast %k : index to i32
      %n = arith.constant 256 : i32
      %ok = arith.cmpi ult, %w, %n : i32
      scf.if %ok {
        memref.store %v, %out[%k] : memref<256xf32>
      }
      gpu.terminator
    }
    scf.yield %k : index
  }
  return
}
