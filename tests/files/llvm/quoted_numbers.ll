; A quoted number is a name like any other, and not the value with that number.
; flags: --block 32 --grid 1
; expect: race=refuted@11
define ptx_kernel void @quoted(ptr %0) {
"2":
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %"1" = lshr i32 %1, 1
  br label %2
2:
  %3 = getelementptr i32, ptr %0, i32 %"1"
  store i32 %1, ptr %3
  ret void
}
