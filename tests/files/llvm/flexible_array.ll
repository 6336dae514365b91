; Another module says how long the last field is.
; flags: --block 64 --grid 1
; expect: bounds=proved
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@g = external addrspace(1) global { i32, [0 x i32] }
define ptx_kernel void @k() {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = getelementptr { i32, [0 x i32] }, ptr addrspace(1) @g, i32 0, i32 1, i32 %t
  store i32 0, ptr addrspace(1) %a
  ret void
}
