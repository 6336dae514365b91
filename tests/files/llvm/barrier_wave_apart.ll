; The partner is in the other wave.
; flags: --block 128 --grid 1
; expect: race=refuted@9,15
@tile = internal addrspace(3) global [128 x i32] poison

define amdgpu_kernel void @exchange() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %t
  store i32 %t, ptr addrspace(3) %own
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  %partner = xor i32 %t, 64
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
  %seen = load i32, ptr addrspace(3) %other
  ret void
}
