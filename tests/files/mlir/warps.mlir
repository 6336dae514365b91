// flags: --kernel neighbour --block 32 --grid 1
// expect: race=proved
// flags: --kernel clamped --block 32 --grid 1
// expect: race=refuted@36
// flags: --kernel reduce_some --block 32 --grid 1
// expect: divergence=proved
// flags: --kernel reduce_some --block 64 --grid 1
// expect: divergence=refuted@46
// flags: --kernel fragments --block 64 --grid 1 --arg step=16
// expect: race=proved bounds=proved
// flags: --kernel fragments --block 64 --grid 1 --arg step=8
// expect: race=refuted@56,60
// flags: --kernel bounded --grid 1
// expect: bounds=proved
gpu.module @kernels {
  gpu.func @neighbour(%out: memref<32xi32>) kernel {
    %t = gpu.thread_id x
    %own = arith.index_cast %t : index to i32
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %next, %valid = gpu.shuffle down %own, %one, %width : i32
    scf.if %valid {
      %slot = arith.index_cast %next : i32 to index
      memref.store %own, %out[%slot] : memref<32xi32>
    }
    gpu.return
  }

  gpu.func @clamped(%out: memref<32xi32>) kernel {
    %t = gpu.lane_id
    %own = arith.index_cast %t : index to i32
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %next, %valid = gpu.shuffle down %own, %one, %width : i32
    %slot = arith.index_cast %next : i32 to index
    memref.store %own, %out[%slot] : memref<32xi32>
    gpu.return
  }

  gpu.func @reduce_some(%x: f32) kernel {
    %warp = gpu.subgroup_id : index
    %c0 = arith.constant 0 : index
    %part = gpu.subgroup_reduce add %x uniform : (f32) -> f32
    %is_first = arith.cmpi eq, %warp, %c0 : index
    scf.if %is_first {
      %sum = gpu.all_reduce add %part {} : (f32) -> f32
      gpu.printf "sum %f\n", %sum : f32
    }
    gpu.return
  }

  gpu.func @fragments(%a: memref<16x32xf16>, %step: index) kernel {
    %warp = gpu.subgroup_id : index
    %c0 = arith.constant 0 : index
    %left = arith.muli %warp, %step : index
    %m = gpu.subgroup_mma_load_matrix %a[%c0, %left] {leadDimension = 32 : index}
      : memref<16x32xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    %n = gpu.subgroup_mma_elementwise addf %m, %m
      : (!gpu.mma_matrix<16x16xf16, "COp">, !gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %n, %a[%c0, %left] {leadDimension = 32 : index}
      : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x32xf16>
    gpu.return
  }

  gpu.func @bounded(%out: memref<48xindex>) kernel {
    %t = gpu.thread_id x upper_bound 48
    memref.store %t, %out[%t] : memref<48xindex>
    gpu.return
  }
}
