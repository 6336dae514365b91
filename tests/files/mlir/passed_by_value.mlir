// The callee changes a copy, and not the caller's object.
// flags: --size out=16
// expect: bounds=refuted@17
llvm.func @g(%p: !llvm.ptr {llvm.byval = i32}) {
  %z = llvm.mlir.constant(0 : i32) : i32
  llvm.store %z, %p : i32, !llvm.ptr
  llvm.return
}
llvm.func @k(%out: !llvm.ptr) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 1, 1, 1>, gpu.known_grid_size = array<i32: 1, 1, 1>} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %big = llvm.mlir.constant(100 : i32) : i32
  %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %big, %s : i32, !llvm.ptr
  llvm.call @g(%s) : (!llvm.ptr {llvm.byval = i32}) -> ()
  %i = llvm.load %s : !llvm.ptr -> i32
  %q = llvm.getelementptr %out[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %one, %q : i32, !llvm.ptr
  llvm.return
}
