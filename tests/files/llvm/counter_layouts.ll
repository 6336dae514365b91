; The layout of the counters depends on the processor. Only `lgkmcnt(0)` waits for a store to shared memory.
; flags: --block 128 --grid 1 --kernel on_gfx908
; expect: race=proved
; flags: --block 128 --grid 1 --kernel on_gfx1030
; expect: race=proved
; flags: --block 128 --grid 1 --kernel on_gfx1031
; expect: race=refuted@18,24
; flags: --block 128 --grid 1 --kernel on_gfx1100
; expect: race=proved
; flags: --block 128 --grid 1 --kernel on_gfx1101
; expect: race=refuted@18,24
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [128 x i32] poison, align 4

define void @put() {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %t
  store i32 %t, ptr addrspace(3) %own
  ret void
}

define void @get() {
  call void @llvm.amdgcn.s.barrier()
  %first = load i32, ptr addrspace(3) @tile
  ret void
}

define amdgpu_kernel void @on_gfx908() "target-cpu"="gfx908" {
  call void @put()
  call void @llvm.amdgcn.s.waitcnt(i32 49279)
  call void @get()
  ret void
}

define amdgpu_kernel void @on_gfx1030() "target-cpu"="gfx1030" {
  call void @put()
  call void @llvm.amdgcn.s.waitcnt(i32 49279)
  call void @get()
  ret void
}

define amdgpu_kernel void @on_gfx1031() "target-cpu"="gfx1031" {
  call void @put()
  call void @llvm.amdgcn.s.waitcnt(i32 50191)
  call void @get()
  ret void
}

define amdgpu_kernel void @on_gfx1100() "target-cpu"="gfx1100" {
  call void @put()
  call void @llvm.amdgcn.s.waitcnt(i32 64519)
  call void @get()
  ret void
}

define amdgpu_kernel void @on_gfx1101() "target-cpu"="gfx1101" {
  call void @put()
  call void @llvm.amdgcn.s.waitcnt(i32 49279)
  call void @get()
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.waitcnt(i32)
declare void @llvm.amdgcn.s.barrier()
