; flags: --block 32 --grid 1 --only lanes
; expect: lanes=refuted@7
target triple = "nvptx64-nvidia-cuda"
declare {i32, i1} @llvm.nvvm.elect.sync(i32)

define ptx_kernel void @k() {
  %elected = call {i32, i1} @llvm.nvvm.elect.sync(i32 1)
  ret void
}
