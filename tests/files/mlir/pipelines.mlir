// flags: --kernel product --block 128 --grid 1 --only race,deadlock,bounds --arg waits=1
// expect: race=proved deadlock=proved bounds=proved
// flags: --kernel product --block 128 --grid 1 --only race --arg waits=0
// expect: race=refuted@31,37
// flags: --kernel bulk --block 32 --grid 1 --only race,deadlock --arg bytes=128
// expect: race=proved deadlock=proved
// flags: --kernel bulk --block 32 --grid 1 --only deadlock --arg bytes=64
// expect: deadlock=refuted@57
!tile = memref<64x64xf16, 3>
!map = !nvgpu.tensormap.descriptor<tensor = !tile, swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none>
!barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!operand = !nvgpu.warpgroup.descriptor<tensor = !tile>
!sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>
gpu.module @kernels {
  memref.global "private" @a : !tile {alignment = 1024}
  memref.global "private" @c : memref<64x64xf32, 3>
  gpu.func @product(%map: !map, %waits: i1) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %bytes = arith.constant 8192 : index
    %even = arith.constant false
    %t = gpu.thread_id x
    %first = arith.cmpi eq, %t, %c0 : index
    %a = memref.get_global @a : !tile
    %c = memref.get_global @c : memref<64x64xf32, 3>
    %full = nvgpu.mbarrier.create -> !barriers
    nvgpu.mbarrier.init %full[%c0], %c1, predicate = %first : !barriers
    nvgpu.tma.prefetch.descriptor %map, predicate = %first : !map
    gpu.barrier
    nvgpu.mbarrier.arrive.expect_tx %full[%c0], %bytes, predicate = %first : !barriers
    nvgpu.tma.async.load %map[%c0, %c0], %full[%c0] to %a, predicate = %first : !map, !barriers -> !tile
    scf.if %waits {
      nvgpu.mbarrier.try_wait.parity %full[%c0], %even, %bytes : !barriers
    }
    %operand = nvgpu.warpgroup.generate.descriptor %a, %map : !tile, !map -> !operand
    %zero = nvgpu.warpgroup.mma.init.accumulator -> !sums
    %sums = nvgpu.warpgroup.mma %operand, %operand, %zero {transposeB, waitGroup = 0} : !operand, !operand, !sums -> !sums
    nvgpu.warpgroup.mma.store %sums, %c : !sums to memref<64x64xf32, 3>
    gpu.return
  }

  llvm.mlir.global private @stage() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<32 x f32>
  llvm.mlir.global private @full() {addr_space = 3 : i32, alignment = 8 : i64} : i64
  llvm.func @bulk(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>, %bytes: i32) attributes {gpu.kernel, nvvm.kernel} {
    %zero = llvm.mlir.constant(0 : i32) : i32
    %one = llvm.mlir.constant(1 : i32) : i32
    %all = llvm.mlir.constant(128 : i32) : i32
    %stage = llvm.mlir.addressof @stage : !llvm.ptr<3>
    %full = llvm.mlir.addressof @full : !llvm.ptr<3>
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %first = llvm.icmp "eq" %t, %zero : i32
    llvm.cond_br %first, ^copy, ^end
  ^copy:
    nvvm.mbarrier.init %full, %one : !llvm.ptr<3>, i32
    nvvm.mbarrier.arrive.expect_tx %full, %all : !llvm.ptr<3>, i32
    nvvm.cp.async.bulk.shared.cluster.global %stage, %in, %full, %bytes : !llvm.ptr<3>, !llvm.ptr<1>
    nvvm.mbarrier.try_wait.parity %full, %zero, %all : !llvm.ptr<3>, i32, i32
    llvm.store %one, %stage : i32, !llvm.ptr<3>
    nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
    nvvm.cp.async.bulk.global.shared.cta %out, %stage, %all : !llvm.ptr<1>, !llvm.ptr<3>
    nvvm.cp.async.bulk.commit.group
    nvvm.cp.async.bulk.wait_group 0
    llvm.br ^end
  ^end:
    llvm.return
  }

  // flags: --kernel descriptors --block 128 --grid 1 --only race --tensor-map map=2048
  // expect: race=refuted@84,90
  llvm.mlir.global private @tile() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<1024 x f16>
  llvm.func @descriptors(%map: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %zero = llvm.mlir.constant(0 : i32) : i32
    %one = llvm.mlir.constant(1 : i32) : i32
    %four = llvm.mlir.constant(4 : i64) : i64
    %low = llvm.mlir.constant(262143 : i64) : i64
    %strides = llvm.mlir.constant(68720001024 : i64) : i64
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %full = llvm.mlir.addressof @full : !llvm.ptr<3>
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %first = llvm.icmp "eq" %t, %zero : i32
    nvvm.mbarrier.init %full, %one, predicate = %first : !llvm.ptr<3>, i32, i1
    nvvm.barrier0
    %there = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    nvvm.cp.async.bulk.tensor.shared.cluster.global %there, %map, %full, box[%zero, %zero] predicate = %first : !llvm.ptr<7>, !llvm.ptr
    %address = llvm.ptrtoint %tile : !llvm.ptr<3> to i64
    %masked = llvm.and %address, %low : i64
    %start = llvm.lshr %masked, %four : i64
    %operand = llvm.or %start, %strides : i64
    %none = llvm.mlir.undef : !llvm.struct<(f32, f32, f32, f32)>
    %sums = nvvm.wgmma.mma_async %operand, %operand, %none, #nvvm.shape<m = 64, n = 8, k = 16>,
      D [<f32>, <zero>], A [<f16>, <one>, <row>], B [<f16>, <one>, <col>]
      : !llvm.struct<(f32, f32, f32, f32)> -> !llvm.struct<(f32, f32, f32, f32)>
    nvvm.wgmma.commit.group.sync.aligned
    nvvm.wgmma.wait.group.sync.aligned 0
    llvm.return
  }
}
