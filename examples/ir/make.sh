#!/bin/sh
# Makes the IR in this folder from the kernels in the one above. Run it from the repository's root.
set -eu
ir="clang-22 -S -emit-llvm -O2 -gline-tables-only -fdebug-compilation-dir=. -fno-discard-value-names -fno-ident"
ir="$ir -fdebug-prefix-map=$(clang-22 -print-resource-dir)=clang"
cuda="$ir -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 -nocudainc -nogpulib -w -include examples/ir/bare_cuda.h"

$cuda examples/reduce.cu -o examples/ir/reduce.ll
$cuda -DFORGET examples/reduce.cu -o examples/ir/reduce_forget.ll
$cuda examples/transpose.cu -o examples/ir/transpose.ll
$ir --target=spir64 examples/histogram.cl -o examples/ir/histogram.ll
