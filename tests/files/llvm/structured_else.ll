; After control flow is annotated for AMDGPU, odd threads still take one side and even threads the other.
; flags: --block 2 --grid 1
; expect: race=proved
define amdgpu_kernel void @sides(ptr addrspace(1) %odd, ptr addrspace(1) %even) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %t to i1
  %if = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %is_odd)
  %takes_then = extractvalue { i1, i64 } %if, 0
  %saved = extractvalue { i1, i64 } %if, 1
  br i1 %takes_then, label %then, label %flow
then:
  store i32 1, ptr addrspace(1) %odd
  br label %flow
flow:
  %else = call { i1, i64 } @llvm.amdgcn.else.i64.i64(i64 %saved)
  %takes_else = extractvalue { i1, i64 } %else, 0
  %rest = extractvalue { i1, i64 } %else, 1
  br i1 %takes_else, label %otherwise, label %end
otherwise:
  store i32 2, ptr addrspace(1) %even
  br label %end
end:
  call void @llvm.amdgcn.end.cf.i64(i64 %rest)
  ret void
}
