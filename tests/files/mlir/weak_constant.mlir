// Another module may replace a weak constant.
// flags: --size out=4
// expect: bounds=refuted@9
llvm.mlir.global weak constant @n(0 : i32) : i32
llvm.func @k(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %g = llvm.mlir.addressof @n : !llvm.ptr
  %i = llvm.load %g : !llvm.ptr -> i32
  %q = llvm.getelementptr %out[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %x = llvm.load %q : !llvm.ptr -> i32
  llvm.return
}
