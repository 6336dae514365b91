; Intrinsics and wide arithmetic on constants, against the values that LLVM's optimiser folds them to.
; expect: assert=proved

define amdgpu_kernel void @exact() {
  %v0 = call i32 @llvm.smin.i32(i32 -223916572, i32 207388624)
  %is0 = icmp eq i32 %v0, -223916572
  call void @check(i1 %is0)
  %v1 = call i64 @llvm.umax.i64(i64 691672907343361484, i64 7713914763314685786)
  %is1 = icmp eq i64 %v1, 7713914763314685786
  call void @check(i1 %is1)
  %v2 = call i16 @llvm.sadd.sat.i16(i16 11889, i16 -9894)
  %is2 = icmp eq i16 %v2, 1995
  call void @check(i1 %is2)
  %v3 = call i16 @llvm.uadd.sat.i16(i16 16226, i16 29260)
  %is3 = icmp eq i16 %v3, -20050
  call void @check(i1 %is3)
  %v4 = call i64 @llvm.ssub.sat.i64(i64 2456641775679608523, i64 -7915245291431288384)
  %is4 = icmp eq i64 %v4, 9223372036854775807
  call void @check(i1 %is4)
  %v5 = call i64 @llvm.usub.sat.i64(i64 -5866014841303619537, i64 3465608723044488519)
  %is5 = icmp eq i64 %v5, 9115120509361443560
  call void @check(i1 %is5)
  %v6 = call i16 @llvm.fshl.i16(i16 8229, i16 7812, i16 26995)
  %is6 = icmp eq i16 %v6, 296
  call void @check(i1 %is6)
  %v7 = call i32 @llvm.fshr.i32(i32 1349251823, i32 1946412080, i32 1287489453)
  %is7 = icmp eq i32 %v7, -1753505761
  call void @check(i1 %is7)
  %v8 = call i16 @llvm.ctpop.i16(i16 31994)
  %is8 = icmp eq i16 %v8, 11
  call void @check(i1 %is8)
  %v9 = call i16 @llvm.bswap.i16(i16 -26182)
  %is9 = icmp eq i16 %v9, -17767
  call void @check(i1 %is9)
  %v10 = call i64 @llvm.bitreverse.i64(i64 -2303306678575042042)
  %is10 = icmp eq i64 %v10, 6940044272221589511
  call void @check(i1 %is10)
  %v11 = call i64 @llvm.abs.i64(i64 1350317716114554168, i1 false)
  %is11 = icmp eq i64 %v11, 1350317716114554168
  call void @check(i1 %is11)
  %v12 = call i64 @llvm.ctlz.i64(i64 7778961656703135618, i1 false)
  %is12 = icmp eq i64 %v12, 1
  call void @check(i1 %is12)
  %v13 = call i64 @llvm.cttz.i64(i64 5787620081580088010, i1 false)
  %is13 = icmp eq i64 %v13, 1
  call void @check(i1 %is13)
  %t14 = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 -7482555076554962309, i64 -3746681676991560933)
  %v14 = extractvalue { i64, i1 } %t14, 1
  %is14 = icmp eq i1 %v14, true
  call void @check(i1 %is14)
  %t15 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 47, i8 -118)
  %v15 = extractvalue { i8, i1 } %t15, 1
  %is15 = icmp eq i1 %v15, false
  call void @check(i1 %is15)
  %t16 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 279172786, i32 1914012528)
  %v16 = extractvalue { i32, i1 } %t16, 1
  %is16 = icmp eq i1 %v16, false
  call void @check(i1 %is16)
  %t17 = call { i64, i1 } @llvm.usub.with.overflow.i64(i64 6557155473621100946, i64 2160036190762645816)
  %v17 = extractvalue { i64, i1 } %t17, 1
  %is17 = icmp eq i1 %v17, false
  call void @check(i1 %is17)
  %t18 = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 111, i8 -109)
  %v18 = extractvalue { i8, i1 } %t18, 1
  %is18 = icmp eq i1 %v18, true
  call void @check(i1 %is18)
  %t19 = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 126, i8 -53)
  %v19 = extractvalue { i8, i1 } %t19, 1
  %is19 = icmp eq i1 %v19, true
  call void @check(i1 %is19)
  %v20 = call i8 @llvm.scmp.i8.i32(i32 -552238416, i32 346094055)
  %is20 = icmp eq i8 %v20, -1
  call void @check(i1 %is20)
  %v21 = call i8 @llvm.ucmp.i8.i32(i32 1929245186, i32 -1935140847)
  %is21 = icmp eq i8 %v21, -1
  call void @check(i1 %is21)
  %v22 = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> <i8 70, i8 -36, i8 -114>)
  %is22 = icmp eq i8 %v22, -80
  call void @check(i1 %is22)
  %v23 = call i8 @llvm.vector.reduce.smin.v3i8(<3 x i8> <i8 -44, i8 -73, i8 -62>)
  %is23 = icmp eq i8 %v23, -73
  call void @check(i1 %is23)
  %v24 = call i8 @llvm.vector.reduce.umax.v3i8(<3 x i8> <i8 118, i8 77, i8 42>)
  %is24 = icmp eq i8 %v24, 118
  call void @check(i1 %is24)
  %v25 = call i8 @llvm.vector.reduce.xor.v3i8(<3 x i8> <i8 90, i8 77, i8 118>)
  %is25 = icmp eq i8 %v25, 97
  call void @check(i1 %is25)
  %v26 = add i128 95936055729899129390043992184379722847, 135456075342060828558612506340342458787
  %is26 = icmp eq i128 %v26, -108890235848978505514718108907046029822
  call void @check(i1 %is26)
  %v27 = sub i128 -124444812301734044115355426006001972051, -5217344599093396945881721306543589080
  %is27 = icmp eq i128 %v27, -119227467702640647169473704699458382971
  call void @check(i1 %is27)
  %v28 = mul i128 -147415897853886885541768292683827799971, 161345383331046149904033316349189981553
  %is28 = icmp eq i128 %v28, -142906203319847168630743729575562931699
  call void @check(i1 %is28)
  %v29 = shl i96 38060821290109988568585903011, 39
  %is29 = icmp eq i96 %v29, -27995189704509592136256061440
  call void @check(i1 %is29)
  %v30 = lshr i96 20976202254484125190259669886, 88
  %is30 = icmp eq i96 %v30, 67
  call void @check(i1 %is30)
  %v31 = ashr i96 1829831779232313642298116718, 67
  %is31 = icmp eq i96 %v31, 12399422
  call void @check(i1 %is31)
  %v32 = icmp sge i128 -29214676029730406457508267209700950421, -52591457260598265105897504292340572526
  %is32 = icmp eq i1 %v32, true
  call void @check(i1 %is32)
  %v33 = sext i70 -396555246282275281888 to i128
  %is33 = icmp eq i128 %v33, -396555246282275281888
  call void @check(i1 %is33)
  %v34 = bitcast <3 x i16> <i16 29234, i16 25578, i16 31377> to i48
  %is34 = icmp eq i48 %v34, 134764865155634
  call void @check(i1 %is34)
  %t35 = bitcast i32 2139095041 to float
  %v35 = call i1 @llvm.is.fpclass.f32(float %t35, i32 464)
  %is35 = icmp eq i1 %v35, false
  call void @check(i1 %is35)
  %v36 = call i32 @llvm.amdgcn.ubfe.i32(i32 647892279, i32 3, i32 4)
  %is36 = icmp eq i32 %v36, 6
  call void @check(i1 %is36)
  %v37 = call i32 @llvm.amdgcn.sbfe.i32(i32 404285457, i32 37, i32 3)
  %is37 = icmp eq i32 %v37, 0
  call void @check(i1 %is37)
  %v38 = call i32 @llvm.amdgcn.perm(i32 922121676, i32 369140570, i32 16974086)
  %is38 = icmp eq i32 %v38, -1558797322
  call void @check(i1 %is38)
  ret void
}

define void @check(i1 %holds) {
  br i1 %holds, label %fine, label %wrong
wrong:
  call void @llvm.trap()
  unreachable
fine:
  ret void
}
