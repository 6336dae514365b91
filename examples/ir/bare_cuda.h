// All of CUDA that the examples need, so that clang compiles them with no toolkit.
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#include <__clang_cuda_builtin_vars.h>
