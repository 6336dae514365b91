; A fat pointer checks its range like the intrinsics, so threads from 16 up touch nothing.
; flags: --block 64 --grid 1 --size out=64
; expect: race=proved bounds=proved
define amdgpu_kernel void @fat(ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 64, i32 159744)
  %start = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %own = getelementptr i32, ptr addrspace(7) %start, i32 %t
  %old = load i32, ptr addrspace(7) %own
  store i32 %old, ptr addrspace(7) %own
  %older = atomicrmw add ptr addrspace(7) %own, i32 1 monotonic
  ret void
}
