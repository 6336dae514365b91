// `vectors.mlir` in generic form.
// flags: --kernel clipped --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel turned --block 2 --grid 1 --arg arg1=2
// expect: race=proved bounds=proved
// flags: --kernel turned --block 2 --grid 1 --arg arg1=3
// expect: race=refuted@46
// flags: --kernel wrapped --block 4 --grid 1 --arg arg1=3
// expect: race=proved bounds=proved
// flags: --kernel wrapped --block 4 --grid 1 --arg arg1=4
// expect: race=refuted@60 bounds=refuted@60
// flags: --kernel scattered --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel scattered --block 5 --grid 1
// expect: race=refuted@72
// flags: --kernel packed --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel lanes --block 1 --grid 1 --arg arg0=5
// expect: assert=proved
// flags: --kernel lanes --block 1 --grid 1 --arg arg0=6
// expect: assert=refuted@102
#map = affine_map<(d0, d1) -> (d1)>
#map1 = affine_map<(d0, d1) -> (d1, d0)>
#map2 = affine_map<(d0) -> (d0 * 3)>
#map3 = affine_map<(d0) -> (d0)>
"builtin.module"() ({
  "gpu.module"() <{sym_name = "kernels"}> ({
    "gpu.func"() <{function_type = (memref<4x5xf32>) -> ()}> ({
    ^bb0(%arg8: memref<4x5xf32>):
      %39 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %40 = "arith.constant"() <{value = 0 : index}> : () -> index
      %41 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
      %42 = "vector.transfer_read"(%arg8, %39, %40, %41) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<4x5xf32>, index, index, f32) -> vector<8xf32>
      %43 = "vector.fma"(%42, %42, %42) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
      "vector.transfer_write"(%43, %arg8, %39, %40) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = #map}> : (vector<8xf32>, memref<4x5xf32>, index, index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "clipped", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<8x8xf32>, index) -> ()}> ({
    ^bb0(%arg6: memref<8x8xf32>, %arg7: index):
      %33 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %34 = "arith.constant"() <{value = 0 : index}> : () -> index
      %35 = "arith.constant"() <{value = 8 : index}> : () -> index
      %36 = "arith.addi"(%33, %33) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %37 = "arith.constant"() <{value = dense<1.000000e+00> : vector<8x4xf32>}> : () -> vector<8x4xf32>
      %38 = "vector.create_mask"(%arg7, %35) : (index, index) -> vector<4x8xi1>
      "vector.transfer_write"(%37, %arg6, %36, %34, %38) <{in_bounds = [true, true], operandSegmentSizes = array<i32: 1, 1, 2, 1>, permutation_map = #map1}> : (vector<8x4xf32>, memref<8x8xf32>, index, index, vector<4x8xi1>) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "turned", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<12xi32>, index) -> ()}> ({
    ^bb0(%arg4: memref<12xi32>, %arg5: index):
      %26 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %27 = "affine.apply"(%26) <{map = #map2}> : (index) -> index
      %28 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %29 = "vector.create_mask"(%arg5) : (index) -> vector<4xi1>
      %30 = "vector.mask"(%29) ({
        %32 = "vector.transfer_read"(%arg4, %27, %28) <{in_bounds = [true], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map3}> : (memref<12xi32>, index, i32) -> vector<4xi32>
        "vector.yield"(%32) : (vector<4xi32>) -> ()
      }) : (vector<4xi1>) -> vector<4xi32>
      %31 = "vector.maskedload"(%arg4, %27, %29, %30) : (memref<12xi32>, index, vector<4xi1>, vector<4xi32>) -> vector<4xi32>
      "vector.maskedstore"(%arg4, %27, %29, %31) : (memref<12xi32>, index, vector<4xi1>, vector<4xi32>) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "wrapped", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<12xf32>) -> ()}> ({
    ^bb0(%arg3: memref<12xf32>):
      %19 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %20 = "vector.step"() : () -> vector<4xindex>
      %21 = "arith.constant"() <{value = dense<4> : vector<4xindex>}> : () -> vector<4xindex>
      %22 = "arith.muli"(%20, %21) <{overflowFlags = #arith.overflow<none>}> : (vector<4xindex>, vector<4xindex>) -> vector<4xindex>
      %23 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 3>}> : () -> vector<4xi1>
      %24 = "arith.constant"() <{value = dense<0.000000e+00> : vector<4xf32>}> : () -> vector<4xf32>
      %25 = "vector.gather"(%arg3, %19, %22, %23, %24) : (memref<12xf32>, index, vector<4xindex>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
      "vector.scatter"(%arg3, %19, %22, %23, %25) : (memref<12xf32>, index, vector<4xindex>, vector<4xi1>, vector<4xf32>) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "scattered", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<8xf32>, memref<4x4xf32>) -> ()}> ({
    ^bb0(%arg1: memref<8xf32>, %arg2: memref<4x4xf32>):
      %13 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %14 = "arith.constant"() <{value = 0 : index}> : () -> index
      %15 = "arith.addi"(%13, %13) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %16 = "arith.constant"() <{value = dense<[true, false, false, true]> : vector<4xi1>}> : () -> vector<4xi1>
      %17 = "vector.load"(%arg2, %13, %14) : (memref<4x4xf32>, index, index) -> vector<4xf32>
      "vector.compressstore"(%arg1, %15, %16, %17) : (memref<8xf32>, index, vector<4xi1>, vector<4xf32>) -> ()
      %18 = "vector.expandload"(%arg1, %15, %16, %17) : (memref<8xf32>, index, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
      "vector.store"(%18, %arg2, %13, %14) : (vector<4xf32>, memref<4x4xf32>, index, index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "packed", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (i32) -> ()}> ({
    ^bb0(%arg0: i32):
      %0 = "arith.constant"() <{value = dense<[[1, 2, 3], [4, 0, 7]]> : vector<2x3xi32>}> : () -> vector<2x3xi32>
      %1 = "vector.insert"(%arg0, %0) <{static_position = array<i64: 1, 1>}> : (i32, vector<2x3xi32>) -> vector<2x3xi32>
      %2 = "vector.transpose"(%1) <{permutation = array<i64: 1, 0>}> : (vector<2x3xi32>) -> vector<3x2xi32>
      %3 = "vector.shape_cast"(%2) : (vector<3x2xi32>) -> vector<6xi32>
      %4 = "vector.extract_strided_slice"(%3) <{offsets = [1], sizes = [3], strides = [1]}> : (vector<6xi32>) -> vector<3xi32>
      %5 = "arith.constant"() <{value = dense<0> : vector<2xi32>}> : () -> vector<2xi32>
      %6 = "vector.multi_reduction"(%1, %5) <{kind = #vector.kind<add>, reduction_dims = array<i64: 1>}> : (vector<2x3xi32>, vector<2xi32>) -> vector<2xi32>
      %7 = "vector.shuffle"(%4, %6) <{mask = array<i64: 2, 4, 0, 3>}> : (vector<3xi32>, vector<2xi32>) -> vector<4xi32>
      %8:2 = "vector.deinterleave"(%7) : (vector<4xi32>) -> (vector<2xi32>, vector<2xi32>)
      %9 = "vector.insert_strided_slice"(%8#0, %7) <{offsets = [2], strides = [1]}> : (vector<2xi32>, vector<4xi32>) -> vector<4xi32>
      %10 = "arith.constant"() <{value = dense<[5, 16, 5, 4]> : vector<4xi32>}> : () -> vector<4xi32>
      %11 = "arith.cmpi"(%9, %10) <{predicate = 0 : i64}> : (vector<4xi32>, vector<4xi32>) -> vector<4xi1>
      %12 = "vector.reduction"(%11) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<and>}> : (vector<4xi1>) -> i1
      "cf.assert"(%12) <{msg = "wrong lanes"}> : (i1) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "lanes", workgroup_attributions = 0 : i64} : () -> ()
  }) : () -> ()
}) : () -> ()
