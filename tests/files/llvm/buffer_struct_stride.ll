; Records lie 4 bytes apart, and each thread writes 8.
; flags: --block 64 --grid 1
; expect: race=refuted@7
define amdgpu_kernel void @records(ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 4, i64 64, i32 159744)
  call void @llvm.amdgcn.struct.ptr.buffer.store.i64(i64 1, ptr addrspace(8) %resource, i32 %t, i32 0, i32 0, i32 0)
  ret void
}
