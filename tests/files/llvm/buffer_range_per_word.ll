; The resource ends after two of the four words, so the others are dropped.
; flags: --block 1 --grid 1 --size out=8
; expect: bounds=proved
define amdgpu_kernel void @partial(ptr addrspace(1) %out) {
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 159744)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v4i32(<4 x i32> splat (i32 1), ptr addrspace(8) %resource, i32 0, i32 0, i32 0)
  ret void
}
