; Threads share a texel of the layer, but each has its own sample. Coordinates have 16 bits.
; flags: --block 4 --grid 1
; expect: race=proved
declare void @llvm.amdgcn.image.store.2darraymsaa.f32.i16(float, i32, i16, i16, i16, i16, <8 x i32>, i32, i32)

define amdgpu_kernel void @samples(<8 x i32> %image) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %sample = trunc i32 %t to i16
  call void @llvm.amdgcn.image.store.2darraymsaa.f32.i16(float 1.0, i32 1, i16 3, i16 2, i16 1, i16 %sample, <8 x i32> %image, i32 0, i32 0)
  ret void
}
