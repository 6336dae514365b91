// The only operand of the arrival is its count.
// flags:
// expect: divergence=proved
llvm.func @k(%p: !llvm.ptr) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 64, 1, 1>} {
  %n = llvm.mlir.constant(64 : i32) : i32
  %z = llvm.mlir.constant(0 : i32) : i32
  %h = llvm.mlir.constant(32 : i32) : i32
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %c = llvm.icmp "ult" %t, %h : i32
  llvm.cond_br %c, ^a, ^b
^a:
  nvvm.barrier.arrive number_of_threads = %n
  llvm.return
^b:
  nvvm.barrier id = %z number_of_threads = %n
  llvm.return
}
