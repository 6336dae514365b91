; Without debug information, nothing tells whether the second `readfirstlane` stood before the loop's `break`.
; flags: --block 64 --grid 1
; expect: race=unknown
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @each_key(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %key = and i32 %t, 1
  br label %again
again:
  %served = call i32 @llvm.amdgcn.readfirstlane(i32 %key)
  %is_served = icmp eq i32 %served, %key
  br i1 %is_served, label %elect, label %again
elect:
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %t)
  %is_first = icmp eq i32 %first, %t
  br i1 %is_first, label %write, label %done
write:
  store i32 %t, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.readfirstlane(i32)
