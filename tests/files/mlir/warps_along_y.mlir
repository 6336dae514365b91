// A loop over warps runs on every lane, also where it has no `x`.
// flags:
// expect: race=refuted@11 bounds=refuted@11
func.func @f(%out: memref<2x16xf32>, %v: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c2, %sz = %c1) {
    scf.forall (%w) in (2) {
      %l = gpu.lane_id
      memref.store %v, %out[%w, %l] : memref<2x16xf32>
    } {mapping = [#gpu.warp<y>]}
    gpu.terminator
  }
  return
}
