target triple = "spir64-unknown-unknown"
@s = addrspace(3) global [64 x i32] undef
declare i64 @_Z12get_local_idj(i32)
declare void @_Z22__spirv_ControlBarrieriii(i32, i32, i32)
declare void @_Z19__spirv_AtomicStorePU3AS1iiii(ptr addrspace(1), i32, i32, i32)
declare i32 @_Z18__spirv_AtomicLoadPU3AS1iii(ptr addrspace(1), i32, i32)

; 258 is Acquire | WorkgroupMemory, so nothing is released.
; flags: --kernel only_acquires --block 64 --grid 1
; expect: race=refuted@14,16
define spir_kernel void @only_acquires() {
  %t = call i64 @_Z12get_local_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(3) @s, i64 %t
  store i32 1, ptr addrspace(3) %own
  call void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 258)
  %first = load i32, ptr addrspace(3) @s
  ret void
}

; The flag orders WorkgroupMemory, and the data is global.
; flags: --kernel other_space --block 2 --grid 1 --assume "flag[0] == 0"
; expect: race=refuted@28,36
define spir_kernel void @other_space(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  %t = call i64 @_Z12get_local_idj(i32 0)
  %is_first = icmp eq i64 %t, 0
  br i1 %is_first, label %give, label %wait
give:
  store i32 1, ptr addrspace(1) %data
  call void @_Z19__spirv_AtomicStorePU3AS1iiii(ptr addrspace(1) %flag, i32 1, i32 260, i32 1)
  ret void
wait:
  %seen = call i32 @_Z18__spirv_AtomicLoadPU3AS1iii(ptr addrspace(1) %flag, i32 1, i32 258)
  %is_clear = icmp eq i32 %seen, 0
  br i1 %is_clear, label %wait, label %take
take:
  %taken = load i32, ptr addrspace(1) %data
  ret void
}
