; The reciprocal of the `bfloat` 2 is 0x3f00, so every thread stores. Taken for a half, it would be 0x3800.
; flags: --block 64 --grid 1
; expect: race=unknown
target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
declare bfloat @llvm.amdgcn.rcp.bf16(bfloat)
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %reciprocal = call bfloat @llvm.amdgcn.rcp.bf16(bfloat 2.0)
  %bits = bitcast bfloat %reciprocal to i16
  %is_right = icmp eq i16 %bits, 16128
  br i1 %is_right, label %store, label %end
store:
  store i32 %thread, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
