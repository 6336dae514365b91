// Launches inside host functions, with the values that the host prepares for them.
// flags: --kernel cover
// expect: race=proved bounds=proved
// flags: --kernel cover_2
// expect: bounds=refuted@33
// flags: --kernel slices
// expect: race=proved bounds=proved
// flags: --kernel staged
// expect: race=proved divergence=proved bounds=proved
// flags: --kernel tiles
// expect: race=proved divergence=proved bounds=proved
// flags: --kernel flat
// expect: race=refuted@98 bounds=proved
// flags: --kernel inside --block 8 --grid 1
// expect: race=proved bounds=proved
func.func @cover(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %a, %c0 : memref<?xf32>
  %whole = arith.divui %n, %c64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %whole, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %zero, %a[%i] : memref<?xf32>
    gpu.terminator
  }
  %all = arith.ceildivui %n, %c64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %all, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %zero, %a[%i] : memref<?xf32>
    gpu.terminator
  }
  return
}

func.func @slices() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c100 = arith.constant 100 : index
  %zero = arith.constant 0.0 : f32
  %a = gpu.alloc () : memref<128xf32>
  scf.for %start = %c0 to %c100 step %c32 {
    %part = memref.subview %a[%start] [32] [1] : memref<128xf32> to memref<32xf32, strided<[1], offset: ?>>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
      memref.store %zero, %part[%tx] : memref<32xf32, strided<[1], offset: ?>>
      gpu.terminator
    }
  }
  gpu.dealloc %a : memref<128xf32>
  return
}

func.func @staged(%a: memref<32xf32>) {
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%tile: memref<32xf32, 3>) private(%own: memref<1xf32, 5>) {
    %v = memref.load %a[%tx] : memref<32xf32>
    memref.store %v, %own[%ty] : memref<1xf32, 5>
    memref.store %v, %tile[%tx] : memref<32xf32, 3>
    gpu.barrier
    %other = arith.subi %c31, %tx : index
    %w = memref.load %tile[%other] : memref<32xf32, 3>
    memref.store %w, %a[%tx] : memref<32xf32>
    gpu.terminator
  }
  return
}

// The block is as large as its largest loop, and a barrier follows each loop over threads.
func.func @tiles(%a: memref<4x8x8xf32>, %diagonals: memref<4x8xf32>) {
  scf.forall (%b) in (4) {
    %tile = memref.alloc() : memref<8x8xf32>
    scf.forall (%i, %j) in (8, 8) {
      %v = memref.load %a[%b, %i, %j] : memref<4x8x8xf32>
      memref.store %v, %tile[%j, %i] : memref<8x8xf32>
    } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
    scf.forall (%i) in (8) {
      %v = memref.load %tile[%i, %i] : memref<8x8xf32>
      memref.store %v, %diagonals[%b, %i] : memref<4x8xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}

func.func @flat(%a: memref<2x16xf32>) {
  %zero = arith.constant 0.0 : f32
  scf.forall (%b) in (2) {
    scf.forall (%i, %j) = (0, 0) to (12, 5) step (4, 1) {
      %at = arith.addi %i, %j : index
      memref.store %zero, %a[%b, %at] : memref<2x16xf32>
    } {mapping = [#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>]}
  } {mapping = [#gpu.block<x>]}
  return
}

// In a kernel whose block is smaller than the loop, each thread takes several iterations.
gpu.module @kernels {
  gpu.func @inside(%a: memref<20xf32>) kernel {
    %zero = arith.constant 0.0 : f32
    scf.forall (%i) in (20) {
      memref.store %zero, %a[%i] : memref<20xf32>
    } {mapping = [#gpu.thread<x>]}
    gpu.return
  }
}

// A value that the host loads is a parameter.
// flags: --kernel loaded --arg step=1
// expect: race=proved
// flags: --kernel loaded
// expect: race=refuted@128
func.func @loaded(%a: memref<?xi32>, %steps: memref<i32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %step = memref.load %steps[] : memref<i32>
  %stride = arith.index_cast %step : i32 to index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %i = arith.muli %tx, %stride : index
    memref.store %step, %a[%i] : memref<?xi32>
    gpu.terminator
  }
  return
}
