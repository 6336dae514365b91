// The parts of a split file have their own symbols. No kernel is marked, so the functions that read ids count.
// flags: --kernel apart --block 4 --grid 1
// expect: race=proved
// flags: --kernel together --block 4 --grid 1
// expect: race=refuted@27
func.func private @slot(%t: index) -> index {
  return %t : index
}

func.func @apart(%out: memref<4xindex>) {
  %t = gpu.thread_id x
  %slot = call @slot(%t) : (index) -> index
  memref.store %t, %out[%slot] : memref<4xindex>
  return
}

// -----

func.func private @slot(%t: index) -> index {
  %c0 = arith.constant 0 : index
  return %c0 : index
}

func.func @together(%out: memref<4xindex>) {
  %t = gpu.thread_id x
  %slot = call @slot(%t) : (index) -> index
  memref.store %t, %out[%slot] : memref<4xindex>
  return
}
