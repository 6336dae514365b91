// `control.mlir` in generic form.
// flags: --kernel switches --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel switches --block 5 --grid 1
// expect: race=refuted@45
// flags: --kernel swap --block 1 --grid 1 --arg arg1=3
// expect: bounds=proved
// flags: --kernel swap --block 1 --grid 1 --arg arg1=4
// expect: bounds=refuted@56
// flags: --kernel triangle --block 8 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel early_return --block 16 --grid 1
// expect: divergence=proved
// flags: --kernel early_return --block 17 --grid 1
// expect: divergence=refuted@86
// flags: --kernel total --block 1 --grid 1
// expect: bounds=refuted@112
#map = affine_map<(d0)[s0] -> (d0, s0)>
#map1 = affine_map<(d0)[s0] -> (s0, d0)>
#map2 = affine_map<() -> (0)>
#map3 = affine_map<()[s0] -> (s0 + 4, 8)>
#map4 = affine_map<(d0, d1) -> (d0 * 3 + d1)>
#map5 = affine_map<() -> (0, 0)>
#map6 = affine_map<() -> (2, 3)>
#set = affine_set<(d0)[s0] : (-d0 + s0 - 1 >= 0)>
"builtin.module"() ({
  "gpu.module"() <{sym_name = "kernels"}> ({
    "gpu.func"() <{function_type = (memref<4xi32>) -> ()}> ({
    ^bb0(%arg11: memref<4xi32>):
      %19 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %20 = "arith.constant"() <{value = 0 : index}> : () -> index
      %21 = "arith.constant"() <{value = 1 : index}> : () -> index
      %22 = "arith.constant"() <{value = 2 : index}> : () -> index
      %23 = "arith.constant"() <{value = 3 : index}> : () -> index
      %24 = "scf.index_switch"(%19) <{cases = array<i64: 0, 1>}> ({
        "scf.yield"(%20) : (index) -> ()
      }, {
        "scf.yield"(%23) : (index) -> ()
      }, {
        "scf.yield"(%22) : (index) -> ()
      }) : (index) -> index
      %25 = "arith.index_cast"(%19) : (index) -> i32
      "cf.switch"(%25, %24, %21)[^bb1, ^bb1] <{case_operand_segments = array<i32: 1>, case_values = dense<2> : vector<1xi32>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (i32, index, index) -> ()
    ^bb1(%26: index):  // 2 preds: ^bb0, ^bb0
      "memref.store"(%25, %arg11, %26) : (i32, memref<4xi32>, index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "switches", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<1xi32>, i32) -> ()}> ({
    ^bb0(%arg9: memref<1xi32>, %arg10: i32):
      %10 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %11 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %12 = "arith.constant"() <{value = 0 : index}> : () -> index
      %13 = "arith.constant"() <{value = 1 : index}> : () -> index
      "cf.br"(%10, %13, %12)[^bb2] : (i32, index, index) -> ()
    ^bb1:  // pred: ^bb2
      "memref.store"(%14, %arg9, %15) : (i32, memref<1xi32>, index) -> ()
      "gpu.return"() : () -> ()
    ^bb2(%14: i32, %15: index, %16: index):  // 2 preds: ^bb0, ^bb2
      %17 = "arith.addi"(%14, %11) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %18 = "arith.cmpi"(%14, %arg10) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "cf.cond_br"(%18, %17, %16, %15)[^bb2, ^bb1] <{operandSegmentSizes = array<i32: 1, 3, 0>}> : (i1, i32, index, index) -> ()
    }) {gpu.kernel, sym_name = "swap", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<8x8xf32>) -> ()}> ({
    ^bb0(%arg7: memref<8x8xf32>):
      %8 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      "affine.for"(%8) <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 0, 1, 0>, step = 1 : index, upperBoundMap = #map3}> ({
      ^bb0(%arg8: index):
        "affine.if"(%arg8, %8) <{condition = #set}> ({
          %9 = "affine.load"(%arg7, %arg8, %8) <{map = #map}> : (memref<8x8xf32>, index, index) -> f32
          "affine.store"(%9, %arg7, %arg8, %8) <{map = #map1}> : (f32, memref<8x8xf32>, index, index) -> ()
          "affine.yield"() : () -> ()
        }, {
        }) : (index, index) -> ()
        "affine.yield"() : () -> ()
      }) : (index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "triangle", workgroup_attributions = 0 : i64} : () -> ()
    "func.func"() <{function_type = (index) -> (), sym_name = "wait_below", sym_visibility = "private"}> ({
    ^bb0(%arg6: index):
      %6 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %7 = "arith.cmpi"(%6, %arg6) <{predicate = 9 : i64}> : (index, index) -> i1
      "cf.cond_br"(%7)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
    ^bb1:  // pred: ^bb0
      "func.return"() : () -> ()
    ^bb2:  // pred: ^bb0
      "gpu.barrier"() : () -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "gpu.func"() <{function_type = () -> ()}> ({
      %5 = "arith.constant"() <{value = 16 : index}> : () -> index
      "func.call"(%5) <{callee = @wait_below}> : (index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "early_return", workgroup_attributions = 0 : i64} : () -> ()
    "gpu.func"() <{function_type = (memref<6xindex>) -> ()}> ({
    ^bb0(%arg0: memref<6xindex>):
      %0 = "arith.constant"() <{value = 0 : index}> : () -> index
      %1 = "arith.constant"() <{value = 1 : index}> : () -> index
      %2 = "arith.constant"() <{value = 4 : index}> : () -> index
      %3 = "scf.parallel"(%0, %2, %1, %0) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
      ^bb0(%arg3: index):
        "scf.reduce"(%arg3) ({
        ^bb0(%arg4: index, %arg5: index):
          %4 = "arith.addi"(%arg4, %arg5) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          "scf.reduce.return"(%4) : (index) -> ()
        }) : (index) -> ()
      }) : (index, index, index, index) -> index
      "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<2xi32>, lowerBoundsMap = #map5, reductions = [], steps = [1, 1], upperBoundsGroups = dense<1> : tensor<2xi32>, upperBoundsMap = #map6}> ({
      ^bb0(%arg1: index, %arg2: index):
        "affine.store"(%3, %arg0, %arg1, %arg2) <{map = #map4}> : (index, memref<6xindex>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "memref.store"(%3, %arg0, %3) : (index, memref<6xindex>, index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "total", workgroup_attributions = 0 : i64} : () -> ()
  }) : () -> ()
}) : () -> ()
