; Each iteration has a slot of its own, so every thread writes `o[0]`.
; flags: --block 64 --grid 1
; expect: race=unknown
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @k(ptr %o) {
s:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %l
l:
  %i = phi i32 [0, %s], [1, %l]
  %prev = phi ptr [null, %s], [%p, %l]
  %p = alloca i32
  %v = mul i32 %i, %t
  store i32 %v, ptr %p
  %c = icmp eq i32 %i, 0
  br i1 %c, label %l, label %e
e:
  %x = load i32, ptr %prev
  %a = getelementptr i32, ptr %o, i32 %x
  store i32 %t, ptr %a
  ret void
}
