; Vectors overlap, but only their first two elements are enabled.
; flags: --block 32 --grid 1 --size out=256
; expect: race=proved bounds=proved
define ptx_kernel void @masked(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %pair = getelementptr [2 x i32], ptr %out, i32 %t
  call void @llvm.masked.store.v4i32.p0(<4 x i32> zeroinitializer, ptr align 4 %pair, <4 x i1> <i1 true, i1 true, i1 false, i1 false>)
  ret void
}
