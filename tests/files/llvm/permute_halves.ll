; Each lane asks for the number of the lane 32 away. On gfx10 and gfx11 it gets its own.
; flags: --block 64 --grid 1 --kernel on_gfx90a
; expect: race=proved
; flags: --block 64 --grid 1 --kernel on_gfx1030
; expect: race=refuted@18
; flags: --block 64 --grid 1 --kernel on_gfx1200
; expect: race=proved
target triple = "amdgcn-amd-amdhsa"

define void @swap(ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %t, 32
  %address = shl i32 %other, 2
  %got = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %t)
  %is_own = icmp eq i32 %got, %t
  %index = select i1 %is_own, i32 0, i32 %t
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %t, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @on_gfx90a(ptr addrspace(1) %out) "target-cpu"="gfx90a" "target-features"="+wavefrontsize64" {
  call void @swap(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @on_gfx1030(ptr addrspace(1) %out) "target-cpu"="gfx1030" "target-features"="+wavefrontsize64" {
  call void @swap(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @on_gfx1200(ptr addrspace(1) %out) "target-cpu"="gfx1200" "target-features"="+wavefrontsize64" {
  call void @swap(ptr addrspace(1) %out)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)
