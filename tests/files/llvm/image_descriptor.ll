; Two rows of threads write one row of an image whose descriptor is loaded.
; flags: --block 8,8 --grid 1
; expect: race=refuted@17
; ModuleID = 'img_opencl_2d_bad.cl'
source_filename = "img_opencl_2d_bad.cl"
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: mustprogress norecurse nounwind willreturn
define protected amdgpu_kernel void @opencl_2d(ptr addrspace(4) nocapture readonly %0, ptr addrspace(4) nocapture readonly %1) local_unnamed_addr #0 !kernel_arg_addr_space !5 !kernel_arg_access_qual !6 !kernel_arg_type !7 !kernel_arg_base_type !7 !kernel_arg_type_qual !8 {
  %3 = tail call i32 @llvm.amdgcn.workitem.id.x(), !range !9
  %4 = tail call i32 @llvm.amdgcn.workitem.id.y(), !range !9
  %5 = lshr i32 %4, 1
  %6 = load <8 x i32>, ptr addrspace(4) %0, align 32, !tbaa !10, !amdgpu.noclobber !13
  %7 = tail call <4 x float> @llvm.amdgcn.image.load.2d.v4f32.i32(i32 15, i32 %4, i32 %3, <8 x i32> %6, i32 0, i32 0)
  %8 = load <8 x i32>, ptr addrspace(4) %1, align 32, !tbaa !10, !amdgpu.noclobber !13
  tail call void @llvm.amdgcn.image.store.2d.v4f32.i32(<4 x float> %7, i32 15, i32 %3, i32 %5, <8 x i32> %8, i32 0, i32 0)
  ret void
}

; Function Attrs: mustprogress nofree nounwind readonly willreturn
declare <4 x float> @llvm.amdgcn.image.load.2d.v4f32.i32(i32 immarg, i32, i32, <8 x i32>, i32 immarg, i32 immarg) #1

; Function Attrs: mustprogress nounwind willreturn writeonly
declare void @llvm.amdgcn.image.store.2d.v4f32.i32(<4 x float>, i32 immarg, i32, i32, <8 x i32>, i32 immarg, i32 immarg) #2

; Function Attrs: mustprogress nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.amdgcn.workitem.id.x() #3

; Function Attrs: mustprogress nofree nosync nounwind readnone speculatable willreturn
declare i32 @llvm.amdgcn.workitem.id.y() #3

attributes #0 = { mustprogress norecurse nounwind willreturn "amdgpu-flat-work-group-size"="1,256" "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx906" "target-features"="+16-bit-insts,+ci-insts,+dl-insts,+dot1-insts,+dot2-insts,+dot7-insts,+dpp,+flat-address-space,+gfx8-insts,+gfx9-insts,+s-memrealtime,+s-memtime-inst" "uniform-work-group-size"="false" }
attributes #1 = { mustprogress nofree nounwind readonly willreturn }
attributes #2 = { mustprogress nounwind willreturn writeonly }
attributes #3 = { mustprogress nofree nosync nounwind readnone speculatable willreturn }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!llvm.ident = !{!3, !4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"PIC Level", i32 1}
!2 = !{i32 2, i32 0}
!3 = !{!"Debian clang version 15.0.6"}
!4 = !{!"Debian clang version 15.0.5"}
!5 = !{i32 1, i32 1}
!6 = !{!"read_only", !"write_only"}
!7 = !{!"image2d_t", !"image2d_t"}
!8 = !{!"", !""}
!9 = !{i32 0, i32 1024}
!10 = !{!11, !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = !{}
