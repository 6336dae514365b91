// flags: --kernel reverse --grid 1 --arg arg1=15
// expect: race=proved divergence=proved bounds=proved
// flags: --kernel reverse --grid 1 --arg arg1=16
// expect: bounds=refuted@40
// flags: --kernel reverse --grid 2 --arg arg1=15
// expect: race=refuted@43
// flags: --kernel count --grid 1
// expect: race=proved
// flags: --kernel count --grid 2
// expect: race=refuted@62
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @id built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @tile : !spirv.ptr<!spirv.array<16 x i32>, Workgroup>
  spirv.GlobalVariable @reverse_arg_0 bind(0, 0) : !spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>
  spirv.GlobalVariable @reverse_arg_1 bind(0, 1) : !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>
  spirv.GlobalVariable @counts bind(0, 2) : !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>
  spirv.SpecConstant @bin spec_id(0) = 0 : i32

  spirv.func @thread() -> i32 "None" {
    %zero = spirv.Constant 0 : i32
    %ids = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %x = spirv.AccessChain %ids[%zero] : !spirv.ptr<vector<3xi32>, Input>, i32 -> !spirv.ptr<i32, Input>
    %t = spirv.Load "Input" %x : i32
    spirv.ReturnValue %t : i32
  }

  spirv.func @reverse() "None" {
    %zero = spirv.Constant 0 : i32
    %t = spirv.FunctionCall @thread() : () -> i32
    %tile = spirv.mlir.addressof @tile : !spirv.ptr<!spirv.array<16 x i32>, Workgroup>
    %own = spirv.AccessChain %tile[%t] : !spirv.ptr<!spirv.array<16 x i32>, Workgroup>, i32 -> !spirv.ptr<i32, Workgroup>
    spirv.Store "Workgroup" %own, %t ["Aligned", 4] : i32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    %argument = spirv.mlir.addressof @reverse_arg_1 : !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>
    %field = spirv.AccessChain %argument[%zero] : !spirv.ptr<!spirv.struct<(i32 [0])>, StorageBuffer>, i32 -> !spirv.ptr<i32, StorageBuffer>
    %last = spirv.Load "StorageBuffer" %field : i32
    %mirror = spirv.ISub %last, %t : i32
    %clamped = spirv.GL.SMax %mirror, %zero : i32
    %other = spirv.AccessChain %tile[%clamped] : !spirv.ptr<!spirv.array<16 x i32>, Workgroup>, i32 -> !spirv.ptr<i32, Workgroup>
    %v = spirv.Load "Workgroup" %other : i32
    %out = spirv.mlir.addressof @reverse_arg_0 : !spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>
    %slot = spirv.AccessChain %out[%zero, %t] : !spirv.ptr<!spirv.struct<(!spirv.array<16 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %slot, %v : i32
    spirv.Return
  }

  spirv.func @count() "None" {
    %one = spirv.Constant 1 : i32
    %t = spirv.FunctionCall @thread() : () -> i32
    %sum = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %t : i32 -> i32
    %leads = spirv.GroupNonUniformElect <Subgroup> : i1
    spirv.mlir.selection {
      spirv.BranchConditional %leads, ^merge, ^leave
    ^leave:
      spirv.Return
    ^merge:
      spirv.mlir.merge
    }
    %bin = spirv.mlir.referenceof @bin : i32
    %counts = spirv.mlir.addressof @counts : !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>
    %slot = spirv.AccessChain %counts[%one, %bin] : !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<i32, stride=4> [16])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %old = spirv.AtomicIAdd <Workgroup> <None> %slot, %sum : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }

  spirv.EntryPoint "GLCompute" @reverse, @id
  spirv.ExecutionMode @reverse "LocalSize", 16, 1, 1
  spirv.EntryPoint "GLCompute" @count, @id
  spirv.ExecutionMode @count "LocalSize", 64, 1, 1
}
