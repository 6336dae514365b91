; Each thread scatters to its own element and to the next.
; flags: --block 32 --grid 1
; expect: race=refuted@10
define ptx_kernel void @scatter(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %one = insertelement <2 x i32> poison, i32 %t, i64 0
  %both = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> zeroinitializer
  %indices = add <2 x i32> %both, <i32 0, i32 1>
  %slots = getelementptr i32, ptr %out, <2 x i32> %indices
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %both, <2 x ptr> %slots, i32 4, <2 x i1> splat (i1 true))
  ret void
}
