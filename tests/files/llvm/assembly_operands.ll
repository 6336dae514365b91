; Inline PTX with a tied operand, a literal, a short vector, a label of its own and a pointer in 32 bits.
; flags: --block 64 --grid 1
; expect: race=proved bounds=proved
target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [64 x i32] undef

define ptx_kernel void @operands() {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %bytes = call i32 asm "shl.b32 $0, $0, $2;", "=r,0,n"(i32 %tid, i32 2)
  %halves = call <2 x i16> asm "mov.b32 $0, $1;", "=r,r"(i32 %bytes)
  call void asm sideeffect "{ .reg .pred p; .reg .b32 a; setp.eq.u32 p, $1, 0; @p bra skip${:uid}; add.u32 a, $0, $1; st.shared.u32 [a], $1; skip${:uid}: }", "r,r,~{memory}"(ptr addrspace(3) @tile, <2 x i16> %halves)
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
