; A function without a body may do anything.
; expect: race=unknown
declare void @elsewhere()

define spir_kernel void @calls() {
  call void @elsewhere()
  ret void
}
