; expect: error=before
define ptx_kernel void @broken(ptr %out) {
  %slot = getelementptr i32, ptr %out, i32 %index
  store i32 0, ptr %slot
  ret void
}
