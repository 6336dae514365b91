; A swizzle, a quad permutation and a byte address each name the neighbouring lane.
; flags: --block 64 --grid 1
; expect: assert=proved
define amdgpu_kernel void @lanes() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %partner = xor i32 %t, 1
  %address = shl i32 %partner, 2
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %t, i32 1055)
  %quad = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %t, i32 177, i32 15, i32 15, i1 true)
  %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %t)
  %two = add i32 %swizzled, %quad
  %three = add i32 %two, %fetched
  %wanted = mul i32 %partner, 3
  %holds = icmp eq i32 %three, %wanted
  br i1 %holds, label %fine, label %wrong
wrong:
  call void @llvm.trap()
  unreachable
fine:
  ret void
}
