; The exchange acquires only when it fails, which is enough here.
; flags: --block 64 --grid 1 --assume "f[0] == 0"
; expect: race=unknown
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@flag = addrspace(1) global i32 0
define ptx_kernel void @k(ptr addrspace(1) %d, ptr addrspace(1) %f) {
s:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  switch i32 %t, label %e [i32 0, label %w  i32 32, label %r]
w:
  store i32 1, ptr addrspace(1) %d
  store atomic i32 1, ptr addrspace(1) %f release, align 4
  br label %e
r:
  %p = cmpxchg ptr addrspace(1) %f, i32 0, i32 0 monotonic acquire
  %old = extractvalue {i32, i1} %p, 0
  %c = icmp eq i32 %old, 0
  br i1 %c, label %r, label %g
g:
  %x = load i32, ptr addrspace(1) %d
  br label %e
e:
  ret void
}
