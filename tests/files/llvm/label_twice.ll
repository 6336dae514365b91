; Two blocks have the label of the entry.
; flags: --block 64 --grid 1
; expect: error=label
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @k(ptr %o) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %t, ptr %o
  ret void
entry:
  %x = add i32 1, 2
  %y = add i32 %x, 2
  ret void
}
