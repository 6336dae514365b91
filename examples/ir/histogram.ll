; ModuleID = 'examples/histogram.cl'
source_filename = "examples/histogram.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

@histogram.bins = internal addrspace(3) global [256 x i32] undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @histogram(ptr addrspace(1) noundef readonly align 1 captures(none) %data, ptr addrspace(1) noundef writeonly align 4 captures(none) %counts, ptr addrspace(1) noundef writeonly align 4 captures(none) %has_zero, i32 noundef %n) local_unnamed_addr #0 !dbg !11 !kernel_arg_addr_space !14 !kernel_arg_access_qual !15 !kernel_arg_type !16 !kernel_arg_base_type !16 !kernel_arg_type_qual !17 {
entry:
  %call.i = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !18
  %conv.i = trunc i64 %call.i to i32, !dbg !18
  %cmp.i1 = icmp slt i32 %conv.i, 256, !dbg !21
  br i1 %cmp.i1, label %for.body.i, label %for.cond.cleanup.i, !dbg !22

for.cond.cleanup.i:                               ; preds = %for.body.i, %entry
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5, !dbg !23
  %call5.i = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4, !dbg !24
  %conv6.i = trunc i64 %call5.i to i32, !dbg !24
  %cmp7.i = icmp sgt i32 %n, %conv6.i, !dbg !25
  br i1 %cmp7.i, label %if.then.i, label %if.end20.i, !dbg !25

for.body.i:                                       ; preds = %entry, %for.body.i
  %b.0.i2 = phi i32 [ %conv4.i, %for.body.i ], [ %conv.i, %entry ]
  %idxprom.i = sext i32 %b.0.i2 to i64, !dbg !26
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(3) @histogram.bins, i64 %idxprom.i, !dbg !26
  store i32 0, ptr addrspace(3) %arrayidx.i, align 4, !dbg !27, !tbaa !7
  %call2.i = tail call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #4, !dbg !28
  %0 = trunc i64 %call2.i to i32, !dbg !29
  %conv4.i = add i32 %b.0.i2, %0, !dbg !29
  %cmp.i = icmp slt i32 %conv4.i, 256, !dbg !21
  br i1 %cmp.i, label %for.body.i, label %for.cond.cleanup.i, !dbg !22, !llvm.loop !30

if.then.i:                                        ; preds = %for.cond.cleanup.i
  %idxprom9.i = sext i32 %conv6.i to i64, !dbg !32
  %arrayidx10.i = getelementptr inbounds i8, ptr addrspace(1) %data, i64 %idxprom9.i, !dbg !32
  %1 = load i8, ptr addrspace(1) %arrayidx10.i, align 1, !dbg !32, !tbaa !33
  %idxprom11.i = zext i8 %1 to i64, !dbg !34
  %arrayidx12.i = getelementptr inbounds nuw i32, ptr addrspace(3) @histogram.bins, i64 %idxprom11.i, !dbg !34
  %call13.i = tail call spir_func i32 @_Z10atomic_incPU3AS3Vj(ptr addrspace(3) noundef %arrayidx12.i) #5, !dbg !35
  %2 = load i8, ptr addrspace(1) %arrayidx10.i, align 1, !dbg !36, !tbaa !33
  %cmp17.i = icmp eq i8 %2, 0, !dbg !37
  br i1 %cmp17.i, label %if.then19.i, label %if.end20.i, !dbg !37

if.then19.i:                                      ; preds = %if.then.i
  store i32 1, ptr addrspace(1) %has_zero, align 4, !dbg !38, !tbaa !7
  br label %if.end20.i, !dbg !39

if.end20.i:                                       ; preds = %if.then19.i, %if.then.i, %for.cond.cleanup.i
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5, !dbg !40
  %call22.i = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !41
  %conv23.i = trunc i64 %call22.i to i32, !dbg !41
  %cmp25.i3 = icmp slt i32 %conv23.i, 256, !dbg !42
  br i1 %cmp25.i3, label %for.body28.i, label %__clang_ocl_kern_imp_histogram.exit, !dbg !43

for.body28.i:                                     ; preds = %if.end20.i, %for.body28.i
  %b21.0.i4 = phi i32 [ %conv39.i, %for.body28.i ], [ %conv23.i, %if.end20.i ]
  %idxprom29.i = sext i32 %b21.0.i4 to i64, !dbg !44
  %arrayidx30.i = getelementptr inbounds i32, ptr addrspace(3) @histogram.bins, i64 %idxprom29.i, !dbg !44
  %3 = load i32, ptr addrspace(3) %arrayidx30.i, align 4, !dbg !44, !tbaa !7
  %call31.i = tail call spir_func i64 @_Z12get_group_idj(i32 noundef 0) #4, !dbg !45
  %.idx.i = shl i64 %call31.i, 10, !dbg !46
  %4 = getelementptr i8, ptr addrspace(1) %counts, i64 %.idx.i, !dbg !46
  %arrayidx34.i = getelementptr i32, ptr addrspace(1) %4, i64 %idxprom29.i, !dbg !46
  store i32 %3, ptr addrspace(1) %arrayidx34.i, align 4, !dbg !47, !tbaa !7
  %call36.i = tail call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #4, !dbg !48
  %5 = trunc i64 %call36.i to i32, !dbg !49
  %conv39.i = add i32 %b21.0.i4, %5, !dbg !49
  %cmp25.i = icmp slt i32 %conv39.i, 256, !dbg !42
  br i1 %cmp25.i, label %for.body28.i, label %__clang_ocl_kern_imp_histogram.exit, !dbg !43, !llvm.loop !50

__clang_ocl_kern_imp_histogram.exit:              ; preds = %for.body28.i, %if.end20.i
  ret void, !dbg !52
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_histogram(ptr addrspace(1) noundef readonly align 1 captures(none) %data, ptr addrspace(1) noundef writeonly align 4 captures(none) %counts, ptr addrspace(1) noundef writeonly align 4 captures(none) %has_zero, i32 noundef %n) local_unnamed_addr #1 !dbg !19 !kernel_arg_addr_space !14 !kernel_arg_access_qual !15 !kernel_arg_type !16 !kernel_arg_base_type !16 !kernel_arg_type_qual !17 {
entry:
  %call = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !53
  %conv = trunc i64 %call to i32, !dbg !53
  %cmp49 = icmp slt i32 %conv, 256, !dbg !54
  br i1 %cmp49, label %for.body, label %for.cond.cleanup, !dbg !55

for.cond.cleanup:                                 ; preds = %for.body, %entry
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5, !dbg !56
  %call5 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4, !dbg !57
  %conv6 = trunc i64 %call5 to i32, !dbg !57
  %cmp7 = icmp sgt i32 %n, %conv6, !dbg !58
  br i1 %cmp7, label %if.then, label %if.end20, !dbg !58

for.body:                                         ; preds = %entry, %for.body
  %b.050 = phi i32 [ %conv4, %for.body ], [ %conv, %entry ]
  %idxprom = sext i32 %b.050 to i64, !dbg !59
  %arrayidx = getelementptr inbounds i32, ptr addrspace(3) @histogram.bins, i64 %idxprom, !dbg !59
  store i32 0, ptr addrspace(3) %arrayidx, align 4, !dbg !60, !tbaa !7
  %call2 = tail call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #4, !dbg !61
  %0 = trunc i64 %call2 to i32, !dbg !62
  %conv4 = add i32 %b.050, %0, !dbg !62
  %cmp = icmp slt i32 %conv4, 256, !dbg !54
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !dbg !55, !llvm.loop !63

if.then:                                          ; preds = %for.cond.cleanup
  %idxprom9 = sext i32 %conv6 to i64, !dbg !65
  %arrayidx10 = getelementptr inbounds i8, ptr addrspace(1) %data, i64 %idxprom9, !dbg !65
  %1 = load i8, ptr addrspace(1) %arrayidx10, align 1, !dbg !65, !tbaa !33
  %idxprom11 = zext i8 %1 to i64, !dbg !66
  %arrayidx12 = getelementptr inbounds nuw i32, ptr addrspace(3) @histogram.bins, i64 %idxprom11, !dbg !66
  %call13 = tail call spir_func i32 @_Z10atomic_incPU3AS3Vj(ptr addrspace(3) noundef %arrayidx12) #5, !dbg !67
  %2 = load i8, ptr addrspace(1) %arrayidx10, align 1, !dbg !68, !tbaa !33
  %cmp17 = icmp eq i8 %2, 0, !dbg !69
  br i1 %cmp17, label %if.then19, label %if.end20, !dbg !69

if.then19:                                        ; preds = %if.then
  store i32 1, ptr addrspace(1) %has_zero, align 4, !dbg !70, !tbaa !7
  br label %if.end20, !dbg !71

if.end20:                                         ; preds = %if.then, %if.then19, %for.cond.cleanup
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5, !dbg !72
  %call22 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !73
  %conv23 = trunc i64 %call22 to i32, !dbg !73
  %cmp2551 = icmp slt i32 %conv23, 256, !dbg !74
  br i1 %cmp2551, label %for.body28, label %for.cond.cleanup27, !dbg !75

for.cond.cleanup27:                               ; preds = %for.body28, %if.end20
  ret void, !dbg !76

for.body28:                                       ; preds = %if.end20, %for.body28
  %b21.052 = phi i32 [ %conv39, %for.body28 ], [ %conv23, %if.end20 ]
  %idxprom29 = sext i32 %b21.052 to i64, !dbg !77
  %arrayidx30 = getelementptr inbounds i32, ptr addrspace(3) @histogram.bins, i64 %idxprom29, !dbg !77
  %3 = load i32, ptr addrspace(3) %arrayidx30, align 4, !dbg !77, !tbaa !7
  %call31 = tail call spir_func i64 @_Z12get_group_idj(i32 noundef 0) #4, !dbg !78
  %.idx = shl i64 %call31, 10, !dbg !79
  %4 = getelementptr i8, ptr addrspace(1) %counts, i64 %.idx, !dbg !79
  %arrayidx34 = getelementptr i32, ptr addrspace(1) %4, i64 %idxprom29, !dbg !79
  store i32 %3, ptr addrspace(1) %arrayidx34, align 4, !dbg !80, !tbaa !7
  %call36 = tail call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #4, !dbg !81
  %5 = trunc i64 %call36 to i32, !dbg !82
  %conv39 = add i32 %b21.052, %5, !dbg !82
  %cmp25 = icmp slt i32 %conv39, 256, !dbg !74
  br i1 %cmp25, label %for.body28, label %for.cond.cleanup27, !dbg !75, !llvm.loop !83
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !85 dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !86 dso_local spir_func i64 @_Z14get_local_sizej(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent nounwind
declare !dbg !87 dso_local spir_func void @_Z7barrierj(i32 noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !88 dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent nounwind
declare !dbg !89 dso_local spir_func i32 @_Z10atomic_incPU3AS3Vj(ptr addrspace(3) noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !90 dso_local spir_func i64 @_Z12get_group_idj(i32 noundef) local_unnamed_addr #2

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { convergent nounwind willreturn memory(none) }
attributes #5 = { convergent nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5}
!opencl.ocl.version = !{!6}
!opencl.spir.version = !{!6}
!llvm.errno.tbaa = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "examples/histogram.cl", directory: ".", checksumkind: CSK_MD5, checksum: "43ed7e2917c413be378217294b726543")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 7, !"frame-pointer", i32 2}
!6 = !{i32 1, i32 2}
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C/C++ TBAA"}
!11 = distinct !DISubprogram(name: "histogram", scope: !1, file: !1, line: 2, type: !12, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !{i32 1, i32 1, i32 1, i32 0}
!15 = !{!"none", !"none", !"none", !"none"}
!16 = !{!"uchar*", !"uint*", !"int*", !"int"}
!17 = !{!"const", !"", !"", !""}
!18 = !DILocation(line: 4, column: 16, scope: !19, inlinedAt: !20)
!19 = distinct !DISubprogram(name: "histogram", scope: !1, file: !1, line: 2, type: !12, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!20 = distinct !DILocation(line: 2, column: 99, scope: !11)
!21 = !DILocation(line: 4, column: 35, scope: !19, inlinedAt: !20)
!22 = !DILocation(line: 4, column: 3, scope: !19, inlinedAt: !20)
!23 = !DILocation(line: 6, column: 3, scope: !19, inlinedAt: !20)
!24 = !DILocation(line: 7, column: 11, scope: !19, inlinedAt: !20)
!25 = !DILocation(line: 8, column: 9, scope: !19, inlinedAt: !20)
!26 = !DILocation(line: 5, column: 5, scope: !19, inlinedAt: !20)
!27 = !DILocation(line: 5, column: 13, scope: !19, inlinedAt: !20)
!28 = !DILocation(line: 4, column: 47, scope: !19, inlinedAt: !20)
!29 = !DILocation(line: 4, column: 44, scope: !19, inlinedAt: !20)
!30 = distinct !{!30, !22, !31}
!31 = !DILocation(line: 5, column: 15, scope: !19, inlinedAt: !20)
!32 = !DILocation(line: 9, column: 22, scope: !19, inlinedAt: !20)
!33 = !{!9, !9, i64 0}
!34 = !DILocation(line: 9, column: 17, scope: !19, inlinedAt: !20)
!35 = !DILocation(line: 9, column: 5, scope: !19, inlinedAt: !20)
!36 = !DILocation(line: 10, column: 9, scope: !19, inlinedAt: !20)
!37 = !DILocation(line: 10, column: 17, scope: !19, inlinedAt: !20)
!38 = !DILocation(line: 11, column: 17, scope: !19, inlinedAt: !20)
!39 = !DILocation(line: 11, column: 7, scope: !19, inlinedAt: !20)
!40 = !DILocation(line: 13, column: 3, scope: !19, inlinedAt: !20)
!41 = !DILocation(line: 14, column: 16, scope: !19, inlinedAt: !20)
!42 = !DILocation(line: 14, column: 35, scope: !19, inlinedAt: !20)
!43 = !DILocation(line: 14, column: 3, scope: !19, inlinedAt: !20)
!44 = !DILocation(line: 15, column: 41, scope: !19, inlinedAt: !20)
!45 = !DILocation(line: 15, column: 18, scope: !19, inlinedAt: !20)
!46 = !DILocation(line: 15, column: 5, scope: !19, inlinedAt: !20)
!47 = !DILocation(line: 15, column: 39, scope: !19, inlinedAt: !20)
!48 = !DILocation(line: 14, column: 47, scope: !19, inlinedAt: !20)
!49 = !DILocation(line: 14, column: 44, scope: !19, inlinedAt: !20)
!50 = distinct !{!50, !43, !51}
!51 = !DILocation(line: 15, column: 47, scope: !19, inlinedAt: !20)
!52 = !DILocation(line: 16, column: 1, scope: !11)
!53 = !DILocation(line: 4, column: 16, scope: !19)
!54 = !DILocation(line: 4, column: 35, scope: !19)
!55 = !DILocation(line: 4, column: 3, scope: !19)
!56 = !DILocation(line: 6, column: 3, scope: !19)
!57 = !DILocation(line: 7, column: 11, scope: !19)
!58 = !DILocation(line: 8, column: 9, scope: !19)
!59 = !DILocation(line: 5, column: 5, scope: !19)
!60 = !DILocation(line: 5, column: 13, scope: !19)
!61 = !DILocation(line: 4, column: 47, scope: !19)
!62 = !DILocation(line: 4, column: 44, scope: !19)
!63 = distinct !{!63, !55, !64}
!64 = !DILocation(line: 5, column: 15, scope: !19)
!65 = !DILocation(line: 9, column: 22, scope: !19)
!66 = !DILocation(line: 9, column: 17, scope: !19)
!67 = !DILocation(line: 9, column: 5, scope: !19)
!68 = !DILocation(line: 10, column: 9, scope: !19)
!69 = !DILocation(line: 10, column: 17, scope: !19)
!70 = !DILocation(line: 11, column: 17, scope: !19)
!71 = !DILocation(line: 11, column: 7, scope: !19)
!72 = !DILocation(line: 13, column: 3, scope: !19)
!73 = !DILocation(line: 14, column: 16, scope: !19)
!74 = !DILocation(line: 14, column: 35, scope: !19)
!75 = !DILocation(line: 14, column: 3, scope: !19)
!76 = !DILocation(line: 16, column: 1, scope: !19)
!77 = !DILocation(line: 15, column: 41, scope: !19)
!78 = !DILocation(line: 15, column: 18, scope: !19)
!79 = !DILocation(line: 15, column: 5, scope: !19)
!80 = !DILocation(line: 15, column: 39, scope: !19)
!81 = !DILocation(line: 14, column: 47, scope: !19)
!82 = !DILocation(line: 14, column: 44, scope: !19)
!83 = distinct !{!83, !75, !84}
!84 = !DILocation(line: 15, column: 47, scope: !19)
!85 = !DISubprogram(name: "get_local_id", scope: !1, file: !1, line: 4, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!86 = !DISubprogram(name: "get_local_size", scope: !1, file: !1, line: 4, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!87 = !DISubprogram(name: "barrier", scope: !1, file: !1, line: 6, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!88 = !DISubprogram(name: "get_global_id", scope: !1, file: !1, line: 7, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!89 = !DISubprogram(name: "atomic_inc", scope: !1, file: !1, line: 9, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!90 = !DISubprogram(name: "get_group_id", scope: !1, file: !1, line: 15, type: !12, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
