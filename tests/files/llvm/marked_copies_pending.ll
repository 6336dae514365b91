; The wait leaves the newest group pending, and the second half of the tile is read.
; flags: --block 64 --grid 1 --arg half=1
; expect: race=refuted@11,18
@tile = internal addrspace(3) global [2 x [64 x i32]] poison

define amdgpu_kernel void @pipeline(ptr addrspace(1) %in, i32 %half) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 4, i32 256, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %slot = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 %half, i32 5
  %seen = load i32, ptr addrspace(3) %slot
  ret void
}
