; ModuleID = 'examples/reduce.cu'
source_filename = "examples/reduce.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@_ZZ6reducePKiPiiE4tile = internal unnamed_addr addrspace(3) global [256 x i32] undef, align 4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @_Z6reducePKiPii(ptr noundef readonly captures(none) %input, ptr noundef writeonly captures(none) %out, i32 noundef %n) local_unnamed_addr #0 !dbg !11 {
entry:
  %0 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !14
  %1 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !18
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !dbg !21
  %mul = mul i32 %1, %2, !dbg !24
  %add = add i32 %mul, %0, !dbg !25
  %cmp = icmp slt i32 %add, %n, !dbg !26
  br i1 %cmp, label %cond.true, label %cond.end, !dbg !27

cond.true:                                        ; preds = %entry
  %idxprom = sext i32 %add to i64
  %arrayidx = getelementptr inbounds i32, ptr %input, i64 %idxprom
  %3 = load i32, ptr %arrayidx, align 4, !dbg !28, !tbaa !7
  br label %cond.end, !dbg !27

cond.end:                                         ; preds = %entry, %cond.true
  %cond = phi i32 [ %3, %cond.true ], [ 0, %entry ], !dbg !27
  %idxprom3 = zext nneg i32 %0 to i64, !dbg !29
  %arrayidx4 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ6reducePKiPiiE4tile to ptr), i64 %idxprom3, !dbg !29
  store i32 %cond, ptr %arrayidx4, align 4, !dbg !30, !tbaa !7
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !31
  %s.030 = lshr i32 %2, 1, !dbg !32
  %cmp6.not31 = icmp eq i32 %s.030, 0, !dbg !33
  br i1 %cmp6.not31, label %for.cond.cleanup, label %for.body, !dbg !34

for.cond.cleanup:                                 ; preds = %if.end, %cond.end
  %cmp14 = icmp eq i32 %0, 0, !dbg !35
  br i1 %cmp14, label %if.then15, label %if.end19, !dbg !35

for.body:                                         ; preds = %cond.end, %if.end
  %s.032 = phi i32 [ %s.0, %if.end ], [ %s.030, %cond.end ]
  %cmp7 = icmp samesign ult i32 %0, %s.032, !dbg !36
  br i1 %cmp7, label %if.then, label %if.end, !dbg !36

if.then:                                          ; preds = %for.body
  %add8 = add nuw nsw i32 %s.032, %0
  %idxprom9 = zext nneg i32 %add8 to i64
  %arrayidx10 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ6reducePKiPiiE4tile to ptr), i64 %idxprom9
  %4 = load i32, ptr %arrayidx10, align 4, !dbg !37, !tbaa !7
  %5 = load i32, ptr %arrayidx4, align 4, !dbg !38, !tbaa !7
  %add13 = add nsw i32 %5, %4, !dbg !38
  store i32 %add13, ptr %arrayidx4, align 4, !dbg !38, !tbaa !7
  br label %if.end, !dbg !39

if.end:                                           ; preds = %if.then, %for.body
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !40
  %s.0 = lshr i32 %s.032, 1, !dbg !32
  %cmp6.not = icmp eq i32 %s.0, 0, !dbg !33
  br i1 %cmp6.not, label %for.cond.cleanup, label %for.body, !dbg !34, !llvm.loop !41

if.then15:                                        ; preds = %for.cond.cleanup
  %idxprom17 = zext nneg i32 %1 to i64
  %arrayidx18 = getelementptr inbounds nuw i32, ptr %out, i64 %idxprom17
  %6 = load i32, ptr addrspacecast (ptr addrspace(3) @_ZZ6reducePKiPiiE4tile to ptr), align 4, !dbg !44, !tbaa !7
  store i32 %6, ptr %arrayidx18, align 4, !dbg !45, !tbaa !7
  br label %if.end19, !dbg !46

if.end19:                                         ; preds = %if.then15, %for.cond.cleanup
  ret void, !dbg !47
}

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #2

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { convergent nocallback nounwind }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!llvm.errno.tbaa = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "examples/reduce.cu", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 2}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!6 = !{i32 7, !"frame-pointer", i32 2}
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C++ TBAA"}
!11 = distinct !DISubprogram(name: "reduce", scope: !1, file: !1, line: 2, type: !12, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !DILocation(line: 53, column: 27, scope: !15, inlinedAt: !17)
!15 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !16, file: !16, line: 53, type: !12, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!16 = !DIFile(filename: "clang/include/__clang_cuda_builtin_vars.h", directory: "")
!17 = distinct !DILocation(line: 4, column: 11, scope: !11)
!18 = !DILocation(line: 66, column: 27, scope: !19, inlinedAt: !20)
!19 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !16, file: !16, line: 66, type: !12, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!20 = distinct !DILocation(line: 5, column: 11, scope: !11)
!21 = !DILocation(line: 79, column: 27, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !16, file: !16, line: 79, type: !12, scopeLine: 79, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 5, column: 24, scope: !11)
!24 = !DILocation(line: 5, column: 22, scope: !11)
!25 = !DILocation(line: 5, column: 35, scope: !11)
!26 = !DILocation(line: 6, column: 15, scope: !11)
!27 = !DILocation(line: 6, column: 13, scope: !11)
!28 = !DILocation(line: 6, column: 21, scope: !11)
!29 = !DILocation(line: 6, column: 3, scope: !11)
!30 = !DILocation(line: 6, column: 11, scope: !11)
!31 = !DILocation(line: 7, column: 3, scope: !11)
!32 = !DILocation(line: 8, scope: !11)
!33 = !DILocation(line: 8, column: 34, scope: !11)
!34 = !DILocation(line: 8, column: 3, scope: !11)
!35 = !DILocation(line: 15, column: 9, scope: !11)
!36 = !DILocation(line: 9, column: 11, scope: !11)
!37 = !DILocation(line: 10, column: 18, scope: !11)
!38 = !DILocation(line: 10, column: 15, scope: !11)
!39 = !DILocation(line: 10, column: 7, scope: !11)
!40 = !DILocation(line: 12, column: 5, scope: !11)
!41 = distinct !{!41, !34, !42, !43}
!42 = !DILocation(line: 14, column: 3, scope: !11)
!43 = !{!"llvm.loop.mustprogress"}
!44 = !DILocation(line: 16, column: 23, scope: !11)
!45 = !DILocation(line: 16, column: 21, scope: !11)
!46 = !DILocation(line: 16, column: 5, scope: !11)
!47 = !DILocation(line: 17, column: 1, scope: !11)
