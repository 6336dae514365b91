; The callee is one of two known functions, and the second makes threads collide.
; flags: --block 32 --grid 1
; expect: race=refuted@18
define i32 @same(i32 %t) {
  ret i32 %t
}

define i32 @halved(i32 %t) {
  %half = lshr i32 %t, 1
  ret i32 %half
}

define ptx_kernel void @indirect(ptr %out, i1 %flag) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %callee = select i1 %flag, ptr @halved, ptr @same
  %index = call i32 %callee(i32 %t)
  %slot = getelementptr i32, ptr %out, i32 %index
  store i32 %t, ptr %slot
  ret void
}
