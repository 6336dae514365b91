; ModuleID = 'examples/transpose.cu'
source_filename = "examples/transpose.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

$_Z9transposeILi0EEvPKfPfii = comdat any

$_Z9transposeILi1EEvPKfPfii = comdat any

$_ZZ9transposeILi0EEvPKfPfiiE4tile = comdat any

$_ZZ9transposeILi1EEvPKfPfiiE4tile = comdat any

@_ZZ9transposeILi0EEvPKfPfiiE4tile = linkonce_odr dso_local local_unnamed_addr addrspace(3) global [32 x [32 x float]] undef, comdat, align 4
@_ZZ9transposeILi1EEvPKfPfiiE4tile = linkonce_odr dso_local local_unnamed_addr addrspace(3) global [32 x [33 x float]] undef, comdat, align 4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @_Z9transposeILi0EEvPKfPfii(ptr noundef readonly captures(none) %in, ptr noundef writeonly captures(none) %out, i32 noundef %width, i32 noundef %height) local_unnamed_addr #0 comdat !dbg !11 {
entry:
  %0 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !14
  %mul = shl i32 %0, 5, !dbg !18
  %1 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !19
  %add = add i32 %mul, %1, !dbg !22
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y(), !dbg !23
  %mul3 = shl nuw nsw i32 %2, 5, !dbg !26
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !27
  %add5 = add nuw nsw i32 %mul3, %3, !dbg !30
  %cmp = icmp slt i32 %add, %width, !dbg !31
  %cmp6 = icmp slt i32 %add5, %height
  %or.cond = and i1 %cmp, %cmp6, !dbg !32
  br i1 %or.cond, label %if.then, label %if.end, !dbg !32

if.then:                                          ; preds = %entry
  %mul7 = mul nsw i32 %width, %add5, !dbg !33
  %add8 = add nsw i32 %mul7, %add, !dbg !34
  %idxprom = sext i32 %add8 to i64, !dbg !35
  %arrayidx = getelementptr inbounds float, ptr %in, i64 %idxprom, !dbg !35
  %4 = load float, ptr %arrayidx, align 4, !dbg !35, !tbaa !36
  %idxprom10 = zext nneg i32 %3 to i64, !dbg !38
  %arrayidx11 = getelementptr inbounds nuw [32 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeILi0EEvPKfPfiiE4tile to ptr), i64 %idxprom10, !dbg !38
  %idxprom13 = zext nneg i32 %1 to i64, !dbg !38
  %arrayidx14 = getelementptr inbounds nuw float, ptr %arrayidx11, i64 %idxprom13, !dbg !38
  store float %4, ptr %arrayidx14, align 4, !dbg !39, !tbaa !36
  br label %if.end, !dbg !38

if.end:                                           ; preds = %if.then, %entry
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !40
  %add18 = add nuw nsw i32 %mul3, %1, !dbg !41
  %add22 = add i32 %mul, %3, !dbg !42
  %cmp23 = icmp slt i32 %add18, %height, !dbg !43
  %cmp25 = icmp slt i32 %add22, %width
  %or.cond48 = and i1 %cmp25, %cmp23, !dbg !44
  br i1 %or.cond48, label %if.then26, label %if.end37, !dbg !44

if.then26:                                        ; preds = %if.end
  %idxprom28 = zext nneg i32 %1 to i64, !dbg !45
  %arrayidx29 = getelementptr inbounds nuw [32 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeILi0EEvPKfPfiiE4tile to ptr), i64 %idxprom28, !dbg !45
  %idxprom31 = zext nneg i32 %3 to i64, !dbg !45
  %arrayidx32 = getelementptr inbounds nuw float, ptr %arrayidx29, i64 %idxprom31, !dbg !45
  %5 = load float, ptr %arrayidx32, align 4, !dbg !45, !tbaa !36
  %mul33 = mul nsw i32 %height, %add22, !dbg !46
  %add34 = add nsw i32 %mul33, %add18, !dbg !47
  %idxprom35 = sext i32 %add34 to i64, !dbg !48
  %arrayidx36 = getelementptr inbounds float, ptr %out, i64 %idxprom35, !dbg !48
  store float %5, ptr %arrayidx36, align 4, !dbg !49, !tbaa !36
  br label %if.end37, !dbg !48

if.end37:                                         ; preds = %if.then26, %if.end
  ret void, !dbg !50
}

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #1

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @_Z9transposeILi1EEvPKfPfii(ptr noundef readonly captures(none) %in, ptr noundef writeonly captures(none) %out, i32 noundef %width, i32 noundef %height) local_unnamed_addr #0 comdat !dbg !51 {
entry:
  %0 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !52
  %mul = shl i32 %0, 5, !dbg !54
  %1 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !55
  %add = add i32 %mul, %1, !dbg !57
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y(), !dbg !58
  %mul3 = shl nuw nsw i32 %2, 5, !dbg !60
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !61
  %add5 = add nuw nsw i32 %mul3, %3, !dbg !63
  %cmp = icmp slt i32 %add, %width, !dbg !64
  %cmp6 = icmp slt i32 %add5, %height
  %or.cond = and i1 %cmp, %cmp6, !dbg !65
  br i1 %or.cond, label %if.then, label %if.end, !dbg !65

if.then:                                          ; preds = %entry
  %mul7 = mul nsw i32 %width, %add5, !dbg !66
  %add8 = add nsw i32 %mul7, %add, !dbg !67
  %idxprom = sext i32 %add8 to i64, !dbg !68
  %arrayidx = getelementptr inbounds float, ptr %in, i64 %idxprom, !dbg !68
  %4 = load float, ptr %arrayidx, align 4, !dbg !68, !tbaa !36
  %idxprom10 = zext nneg i32 %3 to i64, !dbg !69
  %arrayidx11 = getelementptr inbounds nuw [33 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeILi1EEvPKfPfiiE4tile to ptr), i64 %idxprom10, !dbg !69
  %idxprom13 = zext nneg i32 %1 to i64, !dbg !69
  %arrayidx14 = getelementptr inbounds nuw float, ptr %arrayidx11, i64 %idxprom13, !dbg !69
  store float %4, ptr %arrayidx14, align 4, !dbg !70, !tbaa !36
  br label %if.end, !dbg !69

if.end:                                           ; preds = %if.then, %entry
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !71
  %add18 = add nuw nsw i32 %mul3, %1, !dbg !72
  %add22 = add i32 %mul, %3, !dbg !73
  %cmp23 = icmp slt i32 %add18, %height, !dbg !74
  %cmp25 = icmp slt i32 %add22, %width
  %or.cond48 = and i1 %cmp25, %cmp23, !dbg !75
  br i1 %or.cond48, label %if.then26, label %if.end37, !dbg !75

if.then26:                                        ; preds = %if.end
  %idxprom28 = zext nneg i32 %1 to i64, !dbg !76
  %arrayidx29 = getelementptr inbounds nuw [33 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeILi1EEvPKfPfiiE4tile to ptr), i64 %idxprom28, !dbg !76
  %idxprom31 = zext nneg i32 %3 to i64, !dbg !76
  %arrayidx32 = getelementptr inbounds nuw float, ptr %arrayidx29, i64 %idxprom31, !dbg !76
  %5 = load float, ptr %arrayidx32, align 4, !dbg !76, !tbaa !36
  %mul33 = mul nsw i32 %height, %add22, !dbg !77
  %add34 = add nsw i32 %mul33, %add18, !dbg !78
  %idxprom35 = sext i32 %add34 to i64, !dbg !79
  %arrayidx36 = getelementptr inbounds float, ptr %out, i64 %idxprom35, !dbg !79
  store float %5, ptr %arrayidx36, align 4, !dbg !80, !tbaa !36
  br label %if.end37, !dbg !79

if.end37:                                         ; preds = %if.then26, %if.end
  ret void, !dbg !81
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 65535) i32 @llvm.nvvm.read.ptx.sreg.ctaid.y() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y() #2

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { convergent nocallback nounwind }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!llvm.errno.tbaa = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "examples/transpose.cu", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 2}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!6 = !{i32 7, !"frame-pointer", i32 2}
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C++ TBAA"}
!11 = distinct !DISubprogram(name: "transpose<0>", scope: !1, file: !1, line: 2, type: !12, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !DILocation(line: 66, column: 27, scope: !15, inlinedAt: !17)
!15 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !16, file: !16, line: 66, type: !12, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!16 = !DIFile(filename: "clang/include/__clang_cuda_builtin_vars.h", directory: "")
!17 = distinct !DILocation(line: 4, column: 11, scope: !11)
!18 = !DILocation(line: 4, column: 22, scope: !11)
!19 = !DILocation(line: 53, column: 27, scope: !20, inlinedAt: !21)
!20 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !16, file: !16, line: 53, type: !12, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!21 = distinct !DILocation(line: 4, column: 29, scope: !11)
!22 = !DILocation(line: 4, column: 27, scope: !11)
!23 = !DILocation(line: 67, column: 27, scope: !24, inlinedAt: !25)
!24 = distinct !DISubprogram(name: "__fetch_builtin_y", scope: !16, file: !16, line: 67, type: !12, scopeLine: 67, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!25 = distinct !DILocation(line: 4, column: 46, scope: !11)
!26 = !DILocation(line: 4, column: 57, scope: !11)
!27 = !DILocation(line: 54, column: 27, scope: !28, inlinedAt: !29)
!28 = distinct !DISubprogram(name: "__fetch_builtin_y", scope: !16, file: !16, line: 54, type: !12, scopeLine: 54, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!29 = distinct !DILocation(line: 4, column: 64, scope: !11)
!30 = !DILocation(line: 4, column: 62, scope: !11)
!31 = !DILocation(line: 5, column: 9, scope: !11)
!32 = !DILocation(line: 5, column: 17, scope: !11)
!33 = !DILocation(line: 6, column: 43, scope: !11)
!34 = !DILocation(line: 6, column: 51, scope: !11)
!35 = !DILocation(line: 6, column: 38, scope: !11)
!36 = !{!37, !37, i64 0}
!37 = !{!"float", !9, i64 0}
!38 = !DILocation(line: 6, column: 5, scope: !11)
!39 = !DILocation(line: 6, column: 36, scope: !11)
!40 = !DILocation(line: 7, column: 3, scope: !11)
!41 = !DILocation(line: 8, column: 23, scope: !11)
!42 = !DILocation(line: 8, column: 58, scope: !11)
!43 = !DILocation(line: 9, column: 9, scope: !11)
!44 = !DILocation(line: 9, column: 18, scope: !11)
!45 = !DILocation(line: 10, column: 27, scope: !11)
!46 = !DILocation(line: 10, column: 11, scope: !11)
!47 = !DILocation(line: 10, column: 20, scope: !11)
!48 = !DILocation(line: 10, column: 5, scope: !11)
!49 = !DILocation(line: 10, column: 25, scope: !11)
!50 = !DILocation(line: 11, column: 1, scope: !11)
!51 = distinct !DISubprogram(name: "transpose<1>", scope: !1, file: !1, line: 2, type: !12, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!52 = !DILocation(line: 66, column: 27, scope: !15, inlinedAt: !53)
!53 = distinct !DILocation(line: 4, column: 11, scope: !51)
!54 = !DILocation(line: 4, column: 22, scope: !51)
!55 = !DILocation(line: 53, column: 27, scope: !20, inlinedAt: !56)
!56 = distinct !DILocation(line: 4, column: 29, scope: !51)
!57 = !DILocation(line: 4, column: 27, scope: !51)
!58 = !DILocation(line: 67, column: 27, scope: !24, inlinedAt: !59)
!59 = distinct !DILocation(line: 4, column: 46, scope: !51)
!60 = !DILocation(line: 4, column: 57, scope: !51)
!61 = !DILocation(line: 54, column: 27, scope: !28, inlinedAt: !62)
!62 = distinct !DILocation(line: 4, column: 64, scope: !51)
!63 = !DILocation(line: 4, column: 62, scope: !51)
!64 = !DILocation(line: 5, column: 9, scope: !51)
!65 = !DILocation(line: 5, column: 17, scope: !51)
!66 = !DILocation(line: 6, column: 43, scope: !51)
!67 = !DILocation(line: 6, column: 51, scope: !51)
!68 = !DILocation(line: 6, column: 38, scope: !51)
!69 = !DILocation(line: 6, column: 5, scope: !51)
!70 = !DILocation(line: 6, column: 36, scope: !51)
!71 = !DILocation(line: 7, column: 3, scope: !51)
!72 = !DILocation(line: 8, column: 23, scope: !51)
!73 = !DILocation(line: 8, column: 58, scope: !51)
!74 = !DILocation(line: 9, column: 9, scope: !51)
!75 = !DILocation(line: 9, column: 18, scope: !51)
!76 = !DILocation(line: 10, column: 27, scope: !51)
!77 = !DILocation(line: 10, column: 11, scope: !51)
!78 = !DILocation(line: 10, column: 20, scope: !51)
!79 = !DILocation(line: 10, column: 5, scope: !51)
!80 = !DILocation(line: 10, column: 25, scope: !51)
!81 = !DILocation(line: 11, column: 1, scope: !51)
