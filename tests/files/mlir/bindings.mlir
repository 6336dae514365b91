// Variables on one binding of one set are one buffer.
// flags: --block 2 --grid 1 --kernel same_set
// expect: race=refuted@20,21
// flags: --block 2 --grid 1 --kernel other_set
// expect: race=proved
!words = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @index built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>
  spirv.GlobalVariable @written bind(0, 1) : !words
  spirv.GlobalVariable @same_set_words bind(0, 1) : !words
  spirv.GlobalVariable @other_set_words bind(1, 1) : !words
  spirv.func @same_set() "None" {
    %zero = spirv.Constant 0 : i32
    %place = spirv.mlir.addressof @index : !spirv.ptr<i32, Input>
    %t = spirv.Load "Input" %place : i32
    %source = spirv.mlir.addressof @same_set_words : !words
    %target = spirv.mlir.addressof @written : !words
    %from = spirv.AccessChain %source[%zero, %zero] : !words, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %to = spirv.AccessChain %target[%zero, %t] : !words, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %word = spirv.Load "StorageBuffer" %from : i32
    spirv.Store "StorageBuffer" %to, %word : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @same_set, @index
  spirv.func @other_set() "None" {
    %zero = spirv.Constant 0 : i32
    %place = spirv.mlir.addressof @index : !spirv.ptr<i32, Input>
    %t = spirv.Load "Input" %place : i32
    %source = spirv.mlir.addressof @other_set_words : !words
    %target = spirv.mlir.addressof @written : !words
    %from = spirv.AccessChain %source[%zero, %zero] : !words, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %to = spirv.AccessChain %target[%zero, %t] : !words, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %word = spirv.Load "StorageBuffer" %from : i32
    spirv.Store "StorageBuffer" %to, %word : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @other_set, @index
}
