; Every lane of the constant counts, and not just the first of its byte.
; flags: --block 64 --grid 1
; expect: race=refuted@13
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@m = constant <8 x i1> <i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>
define ptx_kernel void @k(ptr %o) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %v = load <8 x i1>, ptr @m
  %b = extractelement <8 x i1> %v, i32 1
  br i1 %b, label %w, label %e
w:
  store i32 %t, ptr %o
  br label %e
e:
  ret void
}
