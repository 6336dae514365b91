; Text inside a function is never skipped.
; expect: error=operands
define ptx_kernel void @broken(ptr %out) {
  stroe i32 0, ptr %out
  ret void
}
