// flags: --kernel columns --block 8 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel columns --block 9 --grid 1
// expect: race=refuted@35 bounds=refuted@35
// flags: --kernel reshaped --block 24 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel reshaped --block 25 --grid 1
// expect: race=refuted@47
// flags: --kernel rows --block 32 --grid 4
// expect: race=proved bounds=proved
// flags: --kernel pitched --block 4 --grid 1
// expect: race=refuted@77 bounds=proved
// flags: --kernel pitched --block 4 --grid 1 --arg a.stride0=16
// expect: race=proved
// flags: --kernel carved --block 16 --grid 1
// expect: race=proved
// flags: --kernel carved --block 17 --grid 1
// expect: race=refuted@89,90
// flags: --kernel table --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel copies --block 2 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel copies --block 3 --grid 1
// expect: race=refuted@111
// flags: --kernel atomics --block 64 --grid 2
// expect: race=proved
gpu.module @kernels {
  memref.global "private" constant @order : memref<4xi32> = dense<[2, 0, 3, 1]>

  gpu.func @columns(%a: memref<4x8xf32>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0.0 : f32
    %column = memref.subview %a[0, %t] [4, 1] [1, 1] : memref<4x8xf32> to memref<4xf32, strided<[8], offset: ?>>
    affine.for %i = 0 to 4 {
      memref.store %zero, %column[%i] : memref<4xf32, strided<[8], offset: ?>>
    }
    gpu.return
  }

  gpu.func @reshaped(%a: memref<2x12xf32>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0.0 : f32
    %flat = memref.collapse_shape %a [[0, 1]] : memref<2x12xf32> into memref<24xf32>
    %grid = memref.expand_shape %flat [[0, 1]] output_shape [4, 6] : memref<24xf32> into memref<4x6xf32>
    %turned = memref.transpose %grid (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
    %at:2 = affine.delinearize_index %t into (6, 4) : index, index
    memref.store %zero, %turned[%at#0, %at#1] : memref<6x4xf32, strided<[1, 6]>>
    gpu.return
  }

  // The sizes of a dynamic memref are parameters, and bound its buffer.
  gpu.func @rows(%a: memref<?x?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %row = gpu.block_id x
    %column = gpu.thread_id x
    %height = memref.dim %a, %c0 : memref<?x?xf32>
    %width = memref.dim %a, %c1 : memref<?x?xf32>
    %has_row = arith.cmpi slt, %row, %height : index
    %has_column = arith.cmpi slt, %column, %width : index
    %inside = arith.andi %has_row, %has_column : i1
    scf.if %inside {
      memref.store %zero, %a[%row, %column] : memref<?x?xf32>
    }
    gpu.return
  }

  gpu.func @pitched(%a: memref<4x2xf32, strided<[?, 1], offset: ?>>) kernel {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a
      : memref<4x2xf32, strided<[?, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
    %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [4, 2], strides: [%strides#0, 1]
      : memref<f32> to memref<4x2xf32, strided<[?, 1], offset: ?>>
    memref.store %zero, %again[%t, %c1] : memref<4x2xf32, strided<[?, 1], offset: ?>>
    gpu.return
  }

  gpu.func @carved() kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    %all = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %low = memref.view %all[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xf32, #gpu.address_space<workgroup>>
    %high = memref.view %all[%c64][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xf32, #gpu.address_space<workgroup>>
    memref.store %zero, %low[%t] : memref<32xf32, #gpu.address_space<workgroup>>
    memref.store %zero, %high[%t] : memref<32xf32, #gpu.address_space<workgroup>>
    gpu.return
  }

  gpu.func @table(%out: memref<4xi32>) private(%own: memref<1xi32, #gpu.address_space<private>>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %order = memref.get_global @order : memref<4xi32>
    %picked = memref.load %order[%t] : memref<4xi32>
    memref.store %picked, %own[%c0] : memref<1xi32, #gpu.address_space<private>>
    %kept = memref.load %own[%c0] : memref<1xi32, #gpu.address_space<private>>
    %slot = arith.index_cast %kept : i32 to index
    memref.store %kept, %out[%slot] : memref<4xi32>
    gpu.return
  }

  gpu.func @copies(%from: memref<4xf32>, %to: memref<16xf32>) kernel {
    %t = gpu.thread_id x
    %own = memref.alloca() : memref<4xf32>
    memref.copy %from, %own : memref<4xf32> to memref<4xf32>
    %part = memref.subview %to[%t] [4] [2] : memref<16xf32> to memref<4xf32, strided<[2], offset: ?>>
    memref.copy %own, %part : memref<4xf32> to memref<4xf32, strided<[2], offset: ?>>
    gpu.return
  }

  gpu.func @atomics(%a: memref<f32>) kernel {
    %one = arith.constant 1.0 : f32
    %old = memref.atomic_rmw maximumf %one, %a[] : (f32, memref<f32>) -> f32
    %older = memref.generic_atomic_rmw %a[] : memref<f32> {
    ^bb0(%current: f32):
      %new = math.tanh %current : f32
      memref.atomic_yield %new : f32
    }
    gpu.return
  }
}
