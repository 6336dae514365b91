// In the mode `rc8` four selectors give four different words. In `rc16` they give two.
// flags: --block 4 --grid 1 --kernel rc8
// expect: race=proved
// flags: --block 4 --grid 1 --kernel rc16
// expect: race=refuted@20
gpu.module @kernels {
  llvm.func @rc8(%out: !llvm.ptr<1>) attributes {nvvm.kernel} {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %bytes = llvm.mlir.constant(50462976 : i32) : i32
    %index = "nvvm.prmt"(%bytes, %t) <{mode = #nvvm.permute_mode<rc8>}> : (i32, i32) -> i32
    %slot = llvm.getelementptr %out[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    llvm.store %t, %slot : i32, !llvm.ptr<1>
    llvm.return
  }
  llvm.func @rc16(%out: !llvm.ptr<1>) attributes {nvvm.kernel} {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %bytes = llvm.mlir.constant(50462976 : i32) : i32
    %index = "nvvm.prmt"(%bytes, %t) <{mode = #nvvm.permute_mode<rc16>}> : (i32, i32) -> i32
    %slot = llvm.getelementptr %out[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    llvm.store %t, %slot : i32, !llvm.ptr<1>
    llvm.return
  }
}
