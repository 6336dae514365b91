; LLVM 14's syntax: typed pointers, annotations, a struct by value, a switch, and debug information.
; flags: --block 64 --grid 1 --arg shape.stride=3
; expect: race=proved divergence=proved bounds=proved
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.Shape = type { i8, i32, float* }

@_ZZ4copyE4tile = internal addrspace(3) global [192 x float] undef, align 4
@steps = internal addrspace(4) constant [2 x i16] [i16 0, i16 2], align 2

define void @copy(%struct.Shape* byval(%struct.Shape) align 8 %0) #0 !dbg !2 {
  call void @llvm.dbg.declare(metadata %struct.Shape* %0, metadata !3, metadata !DIExpression()), !dbg !7
  %2 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !8
  %3 = getelementptr inbounds %struct.Shape, %struct.Shape* %0, i64 0, i32 1
  %4 = load i32, i32* %3, align 4
  %5 = mul nsw i32 %4, %2
  switch i32 %2, label %9 [
    i32 1, label %6
    i32 5, label %6
  ]

6:
  %7 = load i16, i16 addrspace(4)* getelementptr inbounds ([2 x i16], [2 x i16] addrspace(4)* @steps, i64 0, i64 1)
  %8 = zext i16 %7 to i32
  br label %9

9:
  %10 = phi i32 [ 0, %1 ], [ %8, %6 ]
  %11 = add i32 %5, %10
  %12 = getelementptr [192 x float], [192 x float]* addrspacecast ([192 x float] addrspace(3)* @_ZZ4copyE4tile to [192 x float]*), i32 0, i32 %11
  store float 0x3FB99999A0000000, float* %12, align 4, !dbg !7
  tail call void @llvm.nvvm.barrier0()
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare void @llvm.dbg.declare(metadata, metadata, metadata)

attributes #0 = { convergent nounwind "target-cpu"="sm_70" }

!nvvm.annotations = !{!0}

!0 = !{void (%struct.Shape*)* @copy, !"kernel", i32 1}
!1 = !DIFile(filename: "copy.cu", directory: ".")
!2 = distinct !DISubprogram(name: "copy", scope: !1, file: !1, line: 3, flags: DIFlagPrototyped | DIFlagAllCallsDescribed)
!3 = !DILocalVariable(name: "shape", arg: 1, scope: !2, file: !1, line: 3, type: !4)
!4 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", size: 128, elements: !{!5})
!5 = !DIDerivedType(tag: DW_TAG_member, name: "stride", baseType: !6, size: 32, offset: 32)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 5, column: 9, scope: !2)
!8 = !{i32 0, i32 1024}
