// flags: --kernel fat --block 64 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel scalar_offset --block 64 --grid 1 --arg skip=0
// expect: race=proved bounds=proved
// flags: --kernel scalar_offset --block 64 --grid 1 --arg skip=1
// expect: bounds=refuted@30
// flags: --kernel lds_only --block 2 --grid 1
// expect: race=refuted@37,39
// flags: --kernel two_groups --block 32 --grid 1 --arg stage=0
// expect: race=proved
// flags: --kernel two_groups --block 32 --grid 1 --arg stage=1
// expect: race=refuted@51,55
// flags: --kernel handshake --block 32 --grid 1
// expect: bounds=proved
gpu.module @kernels {
  gpu.func @fat(%a: memref<50xf32>) kernel {
    %t = gpu.thread_id x
    %checked = amdgpu.fat_raw_buffer_cast %a resetOffset
      : memref<50xf32> to memref<50xf32, #amdgpu.address_space<fat_raw_buffer>>
    %v = memref.load %checked[%t] : memref<50xf32, #amdgpu.address_space<fat_raw_buffer>>
    memref.store %v, %checked[%t] : memref<50xf32, #amdgpu.address_space<fat_raw_buffer>>
    gpu.return
  }

  // The range check does not see the scalar offset.
  gpu.func @scalar_offset(%a: memref<50xf32>, %skip: i32) kernel {
    %t = gpu.thread_id x
    %i = arith.index_cast %t : index to i32
    %one = arith.constant 1.0 : f32
    amdgpu.raw_buffer_atomic_fadd {boundsCheck = true} %one -> %a[%i] sgprOffset %skip : f32 -> memref<50xf32>, i32
    gpu.return
  }

  gpu.func @lds_only(%a: memref<2xindex>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    memref.store %t, %a[%t] : memref<2xindex>
    amdgpu.lds_barrier
    %v = memref.load %a[%c0] : memref<2xindex>
    gpu.return
  }

  gpu.func @two_groups(%a: memref<128xf16>, %stage: index) workgroup(%tile: memref<2x256xf16, 3>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %at = affine.apply affine_map<(d0) -> (d0 * 8)>(%t)
    %first = nvgpu.device_async_copy %a[%c0], %tile[%c0, %at], 8, %c4 : memref<128xf16> to memref<2x256xf16, 3>
    %older = nvgpu.device_async_create_group %first
    %second = nvgpu.device_async_copy %a[%c0], %tile[%c1, %at], 8 : memref<128xf16> to memref<2x256xf16, 3>
    %newer = nvgpu.device_async_create_group %second
    nvgpu.device_async_wait %older {numGroups = 1 : i32}
    gpu.barrier
    %m = nvgpu.ldmatrix %tile[%stage, %at] {numTiles = 4 : i32, transpose = false}
      : memref<2x256xf16, 3> -> vector<4x2xf16>
    gpu.return
  }

  gpu.func @handshake() workgroup(%tile: memref<32xindex, 3>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %false = arith.constant false
    %is_first = arith.cmpi eq, %t, %c0 : index
    %bar = nvgpu.mbarrier.create -> <memorySpace = #gpu.address_space<workgroup>>
    nvgpu.mbarrier.init %bar[%c0], %c32, predicate = %is_first : <memorySpace = #gpu.address_space<workgroup>>
    gpu.barrier
    memref.store %t, %tile[%t] : memref<32xindex, 3>
    %token = nvgpu.mbarrier.arrive %bar[%c0] : <memorySpace = #gpu.address_space<workgroup>> -> !nvgpu.mbarrier.token
    nvgpu.mbarrier.try_wait.parity %bar[%c0], %false, %c32 : <memorySpace = #gpu.address_space<workgroup>>
    %v = memref.load %tile[%c0] : memref<32xindex, 3>
    gpu.return
  }
}
