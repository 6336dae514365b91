target triple = "amdgcn-amd-amdhsa"
@s = addrspace(3) global [256 x i32] undef
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.amdgcn.s.waitcnt(i32)
declare void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1), ptr addrspace(3), i32, i32)

; A wait for shared memory does not spare global memory its acquire.
; flags: --kernel late_wait --block 64 --grid 1
; expect: race=unknown
define amdgpu_kernel void @late_wait(ptr addrspace(1) %data) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %t
  store i32 1, ptr addrspace(1) %own
  fence syncscope("workgroup") acq_rel
  call void @llvm.amdgcn.s.barrier()
  %first = load i32, ptr addrspace(1) %data
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  ret void
}

; flags: --kernel copy_count --block 64 --grid 1
; expect: race=proved
define amdgpu_kernel void @copy_count(ptr addrspace(1) %data) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %data, i32 %t
  %to = getelementptr i32, ptr addrspace(3) @s, i32 %t
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 0, i32 0)
  call void asm sideeffect "s_wait_asynccnt 0", "~{memory}"()
  %copied = load i32, ptr addrspace(3) %to
  ret void
}

; flags: --kernel joint_count --block 64 --grid 1
; expect: race=proved
define amdgpu_kernel void @joint_count() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @s, i32 %t
  store i32 1, ptr addrspace(3) %own
  call void asm sideeffect "s_wait_loadcnt_dscnt 0\0As_barrier_signal -1\0As_barrier_wait -1", "~{memory}"()
  %first = load i32, ptr addrspace(3) @s
  ret void
}
