; `row_shr:1` reads the lane before, and the first lane of a row keeps its old value.
; flags: --block 64 --grid 1
; expect: assert=proved
define amdgpu_kernel void @lanes() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %got = call i32 @llvm.amdgcn.update.dpp.i32(i32 99, i32 %t, i32 273, i32 15, i32 15, i1 false)
  %place = and i32 %t, 15
  %is_first = icmp eq i32 %place, 0
  %before = sub i32 %t, 1
  %wanted = select i1 %is_first, i32 99, i32 %before
  %holds = icmp eq i32 %got, %wanted
  br i1 %holds, label %fine, label %wrong
wrong:
  call void @llvm.trap()
  unreachable
fine:
  ret void
}
