// `spirv.mlir` in generic form.
// flags: --kernel reverse --grid 1 --arg arg1=15
// expect: race=proved divergence=proved bounds=proved
// flags: --kernel reverse --grid 1 --arg arg1=16
// expect: bounds=refuted@40
// flags: --kernel reverse --grid 2 --arg arg1=15
// expect: race=refuted@43
// flags: --kernel count --grid 1
// expect: race=proved
// flags: --kernel count --grid 2
// expect: race=refuted@61
"builtin.module"() ({
  "spirv.module"() <{addressing_model = #spirv.addressing_model<Logical>, memory_model = #spirv.memory_model<GLSL450>}> ({
    "spirv.GlobalVariable"() <{built_in = "LocalInvocationId", sym_name = "id", type = !spirv.ptr<vector<3xi32>, Input>}> : () -> ()
    "spirv.GlobalVariable"() <{sym_name = "tile", type = !spirv.ptr<!spirv.array<16 x i32>, Workgroup>}> : () -> ()
    "spirv.GlobalVariable"() <{binding = 0 : i32, descriptor_set = 0 : i32, sym_name = "reverse_arg_0", type = !spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>}> : () -> ()
    "spirv.GlobalVariable"() <{binding = 1 : i32, descriptor_set = 0 : i32, sym_name = "reverse_arg_1", type = !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>}> : () -> ()
    "spirv.GlobalVariable"() <{binding = 2 : i32, descriptor_set = 0 : i32, sym_name = "counts", type = !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>}> : () -> ()
    "spirv.SpecConstant"() <{default_value = 0 : i32, sym_name = "bin"}> {spec_id = 0 : i64} : () -> ()
    "spirv.func"() <{function_control = #spirv.function_control<None>, function_type = () -> i32, sym_name = "thread"}> ({
      %21 = "spirv.Constant"() <{value = 0 : i32}> : () -> i32
      %22 = "spirv.mlir.addressof"() <{variable = @id}> : () -> !spirv.ptr<vector<3xi32>, Input>
      %23 = "spirv.AccessChain"(%22, %21) : (!spirv.ptr<vector<3xi32>, Input>, i32) -> !spirv.ptr<i32, Input>
      %24 = "spirv.Load"(%23) : (!spirv.ptr<i32, Input>) -> i32
      "spirv.ReturnValue"(%24) : (i32) -> ()
    }) : () -> ()
    "spirv.func"() <{function_control = #spirv.function_control<None>, function_type = () -> (), sym_name = "reverse"}> ({
      %8 = "spirv.Constant"() <{value = 0 : i32}> : () -> i32
      %9 = "spirv.FunctionCall"() <{callee = @thread}> : () -> i32
      %10 = "spirv.mlir.addressof"() <{variable = @tile}> : () -> !spirv.ptr<!spirv.array<16 x i32>, Workgroup>
      %11 = "spirv.AccessChain"(%10, %9) : (!spirv.ptr<!spirv.array<16 x i32>, Workgroup>, i32) -> !spirv.ptr<i32, Workgroup>
      "spirv.Store"(%11, %9) <{alignment = 4 : i32, memory_access = #spirv.memory_access<Aligned>}> : (!spirv.ptr<i32, Workgroup>, i32) -> ()
      "spirv.ControlBarrier"() <{execution_scope = #spirv.scope<Workgroup>, memory_scope = #spirv.scope<Workgroup>, memory_semantics = #spirv.memory_semantics<AcquireRelease|WorkgroupMemory>}> : () -> ()
      %12 = "spirv.mlir.addressof"() <{variable = @reverse_arg_1}> : () -> !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>
      %13 = "spirv.AccessChain"(%12, %8) : (!spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>, i32) -> !spirv.ptr<i32, StorageBuffer>
      %14 = "spirv.Load"(%13) : (!spirv.ptr<i32, StorageBuffer>) -> i32
      %15 = "spirv.ISub"(%14, %9) : (i32, i32) -> i32
      %16 = "spirv.GL.SMax"(%15, %8) : (i32, i32) -> i32
      %17 = "spirv.AccessChain"(%10, %16) : (!spirv.ptr<!spirv.array<16 x i32>, Workgroup>, i32) -> !spirv.ptr<i32, Workgroup>
      %18 = "spirv.Load"(%17) : (!spirv.ptr<i32, Workgroup>) -> i32
      %19 = "spirv.mlir.addressof"() <{variable = @reverse_arg_0}> : () -> !spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>
      %20 = "spirv.AccessChain"(%19, %8, %9) : (!spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      "spirv.Store"(%20, %18) : (!spirv.ptr<i32, StorageBuffer>, i32) -> ()
      "spirv.Return"() : () -> ()
    }) : () -> ()
    "spirv.func"() <{function_control = #spirv.function_control<None>, function_type = () -> (), sym_name = "count"}> ({
      %0 = "spirv.Constant"() <{value = 1 : i32}> : () -> i32
      %1 = "spirv.FunctionCall"() <{callee = @thread}> : () -> i32
      %2 = "spirv.GroupNonUniformIAdd"(%1) <{execution_scope = #spirv.scope<Subgroup>, group_operation = #spirv.group_operation<Reduce>}> : (i32) -> i32
      %3 = "spirv.GroupNonUniformElect"() <{execution_scope = #spirv.scope<Subgroup>}> : () -> i1
      "spirv.mlir.selection"() <{selection_control = #spirv.selection_control<None>}> ({
        "spirv.BranchConditional"(%3)[^bb2, ^bb1] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
      ^bb1:  // pred: ^bb0
        "spirv.Return"() : () -> ()
      ^bb2:  // pred: ^bb0
        "spirv.mlir.merge"() : () -> ()
      }) : () -> ()
      %4 = "spirv.mlir.referenceof"() <{spec_const = @bin}> : () -> i32
      %5 = "spirv.mlir.addressof"() <{variable = @counts}> : () -> !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>
      %6 = "spirv.AccessChain"(%5, %0, %4) : (!spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      %7 = "spirv.AtomicIAdd"(%6, %2) <{memory_scope = #spirv.scope<Workgroup>, semantics = #spirv.memory_semantics<None>}> : (!spirv.ptr<i32, StorageBuffer>, i32) -> i32
      "spirv.Return"() : () -> ()
    }) : () -> ()
    "spirv.EntryPoint"() <{execution_model = #spirv.execution_model<GLCompute>, fn = @reverse, interface = [@id]}> : () -> ()
    "spirv.ExecutionMode"() <{execution_mode = #spirv.execution_mode<LocalSize>, fn = @reverse, values = [16 : i32, 1 : i32, 1 : i32]}> : () -> ()
    "spirv.EntryPoint"() <{execution_model = #spirv.execution_model<GLCompute>, fn = @count, interface = [@id]}> : () -> ()
    "spirv.ExecutionMode"() <{execution_mode = #spirv.execution_mode<LocalSize>, fn = @count, values = [64 : i32, 1 : i32, 1 : i32]}> : () -> ()
  }) : () -> ()
}) : () -> ()
