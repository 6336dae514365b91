// flags: --kernel fields --block 4 --grid 1 --size out=64
// expect: race=proved bounds=proved
// flags: --kernel fields --block 4 --grid 1 --size out=63
// expect: bounds=refuted@30
// flags: --kernel scoped --block 8 --grid 1
// expect: race=proved
// flags: --kernel scoped --block 8 --grid 2
// expect: race=refuted@36
// flags: --kernel by_value --block 4 --grid 1 --arg arg1.1=1
// expect: race=proved
// flags: --kernel by_value --block 4 --grid 1 --arg arg1.1=0
// expect: race=refuted@48
// flags: --kernel one_dynamic_buffer --block 2 --grid 1
// expect: race=refuted@60
// flags: --kernel voting --block 32 --grid 1
// expect: race=proved divergence=proved
// flags: --kernel fenced --grid 1
// expect: race=proved bounds=proved
llvm.mlir.global external @first() {addr_space = 3 : i32} : !llvm.array<0 x i8>
llvm.mlir.global external @second() {addr_space = 3 : i32} : !llvm.array<0 x i8>
llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<64 x i32>

llvm.func @fields(%out: !llvm.ptr {llvm.noalias}) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %at = llvm.getelementptr inbounds %out[%t, 1, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8, array<2 x i32>, i32)>
  %none = llvm.mlir.poison : vector<2xi32>
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.insertelement %t, %none[%zero : i32] : vector<2xi32>
  %both = llvm.shufflevector %one, %none [0, 0] : vector<2xi32>
  llvm.store volatile %both, %at {alignment = 4 : i64} : vector<2xi32>, !llvm.ptr
  llvm.return
}

llvm.func ptx_kernelcc @scoped(%p: !llvm.ptr) {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %old = llvm.atomicrmw umax %p, %t syncscope("block") monotonic : !llvm.ptr, i32
  %pair = llvm.cmpxchg %p, %old, %t syncscope("block") acq_rel monotonic : !llvm.ptr, i32
  %seen = llvm.load %p atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  llvm.return
}

llvm.func @by_value(%out: !llvm.ptr, %shape: !llvm.ptr {llvm.byval = !llvm.struct<(i64, i32)>}) attributes {nvvm.kernel} {
  %t = llvm.inline_asm "mov.u32 $0, %tid.x;", "=r" : () -> i32
  %field = llvm.getelementptr %shape[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i64, i32)>
  %stride = llvm.load %field : !llvm.ptr -> i32
  %i = llvm.mul %t, %stride overflow<nsw> : i32
  %at = llvm.getelementptr %out[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %t, %at : i32, !llvm.ptr
  llvm.return
}

llvm.func @one_dynamic_buffer() attributes {nvvm.kernel} {
  %t = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i32
  %a = llvm.mlir.addressof @first : !llvm.ptr<3>
  %b = llvm.mlir.addressof @second : !llvm.ptr<3>
  llvm.switch %t : i32, ^write(%b : !llvm.ptr<3>) [
    0: ^write(%a : !llvm.ptr<3>)
  ]
^write(%p: !llvm.ptr<3>):
  llvm.store %t, %p : i32, !llvm.ptr<3>
  llvm.return
}

llvm.func @voting(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %lane = nvvm.read.ptx.sreg.laneid : i32
  %all = llvm.mlir.constant(-1 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %last = llvm.mlir.constant(31 : i32) : i32
  %pair = nvvm.shfl.sync bfly %all, %lane, %one, %last {return_value_and_is_valid} : i32 -> !llvm.struct<(i32, i1)>
  %other = llvm.extractvalue %pair[0] : !llvm.struct<(i32, i1)>
  %valid = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
  %votes = nvvm.vote.sync ballot %all, %valid -> i32
  %sum = nvvm.redux.sync add %lane, %all : i32 -> i32
  %at = llvm.getelementptr %out[%other] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %votes, %at : i32, !llvm.ptr
  nvvm.bar.warp.sync %all : i32
  %v = llvm.load %out : !llvm.ptr -> i32
  nvvm.barrier
  %elected = nvvm.elect.sync -> i1
  llvm.cond_br %elected, ^write, ^done
^write:
  llvm.store %sum, %out : i32, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}

llvm.func @fenced() attributes {rocdl.kernel, rocdl.flat_work_group_size = "1,64"} {
  %t = rocdl.workitem.id.x : i32
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %at = llvm.getelementptr %tile[0, %t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, !llvm.array<64 x i32>
  llvm.store %t, %at : i32, !llvm.ptr<3>
  llvm.fence syncscope("workgroup") release
  rocdl.sched.barrier 0
  rocdl.s.barrier
  llvm.fence syncscope("workgroup") acquire
  %v = llvm.load %tile : !llvm.ptr<3> -> i32
  llvm.return
}

// Each lane of a mask takes one bit in memory.
// flags: --kernel packed --block 1 --grid 1 --size out=2
// expect: assert=proved bounds=proved
llvm.func @packed(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %row = llvm.mlir.constant(dense<[true, false, true, false, false, false, false, false]> : vector<8xi1>) : vector<8xi1>
  %none = llvm.mlir.zero : !llvm.array<2 x vector<8xi1>>
  %rows = llvm.insertvalue %row, %none[1] : !llvm.array<2 x vector<8xi1>>
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i16 : (i32) -> !llvm.ptr
  llvm.store %rows, %slot : !llvm.array<2 x vector<8xi1>>, !llvm.ptr
  llvm.store %rows, %out : !llvm.array<2 x vector<8xi1>>, !llvm.ptr
  %found = llvm.load %slot : !llvm.ptr -> i16
  %wanted = llvm.mlir.constant(0x500 : i16) : i16
  %same = llvm.icmp "eq" %found, %wanted : i16
  cf.assert %same, "wrong bits"
  llvm.return
}

// An intrinsic has its operands in parentheses.
// flags: --kernel clamp --block 64 --grid 1 --size in=32
// expect: bounds=proved
llvm.func @clamp(%in: !llvm.ptr) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %last = llvm.mlir.constant(7 : i32) : i32
  %i = llvm.intr.smin(%t, %last) : (i32, i32) -> i32
  %at = llvm.getelementptr %in[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %v = llvm.load %at : !llvm.ptr -> i32
  llvm.return
}
