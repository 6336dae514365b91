// Enough of cuBLAS and cuBLASLt for host code to parse. No kernel can call them, so their functions take anything.
#pragma once

// The real headers bring these, and programs rely on it.
#include <stdint.h>
#include <stdio.h>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define CUBLAS_API_H_
#define CUBLAS_V2_H_
#define CUBLAS_VER_MAJOR (__RADDLE_CUDA_VERSION / 1000)
#define CUBLAS_VER_MINOR (__RADDLE_CUDA_VERSION % 1000 / 10)

#ifndef __RADDLE_TOOLKIT
typedef enum { CUDA_R_8I, CUDA_R_32I, CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2 }
    cudaDataType, cudaDataType_t;
#endif
typedef cudaDataType cublasDataType_t;

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR, CUBLAS_STATUS_EXECUTION_FAILED,
  CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_LICENSE_ERROR
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF,
  CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I
};
enum cublasLtEpilogue_t {
  CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS,
  CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
  CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB
};
enum {
  CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_SCALE_TYPE,
  CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
  CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET
};

typedef struct __raddle_blas *cublasHandle_t;
typedef struct __raddle_blas_lt *cublasLtHandle_t;
typedef struct __raddle_blas_product *cublasLtMatmulDesc_t;
typedef struct __raddle_blas_layout *cublasLtMatrixLayout_t;
typedef struct __raddle_blas_preference *cublasLtMatmulPreference_t;
struct cublasLtMatmulAlgo_t {};
struct cublasLtMatmulHeuristicResult_t { cublasLtMatmulAlgo_t algo; size_t workspaceSize; cublasStatus_t state; };

const char *cublasGetStatusString(cublasStatus_t);
const char *cublasGetStatusName(cublasStatus_t);

#define __RADDLE_BLAS(name) cublasStatus_t cublas##name(...);
#define __RADDLE_BLAS_REAL(name) __RADDLE_BLAS(H##name) __RADDLE_BLAS(S##name) __RADDLE_BLAS(D##name)
#define __RADDLE_BLAS_OBJECT(name) \
  __RADDLE_BLAS(name##Create) __RADDLE_BLAS(name##Destroy) __RADDLE_BLAS(name##SetAttribute)
__RADDLE_BLAS(Create) __RADDLE_BLAS(Destroy) __RADDLE_BLAS(SetStream) __RADDLE_BLAS(SetMathMode)
__RADDLE_BLAS(SetPointerMode) __RADDLE_BLAS(SetWorkspace) __RADDLE_BLAS(SetVector) __RADDLE_BLAS(GetVector)
__RADDLE_BLAS(SetMatrix) __RADDLE_BLAS(GetMatrix) __RADDLE_BLAS(GemmEx) __RADDLE_BLAS(GemmBatchedEx)
__RADDLE_BLAS(GemmStridedBatchedEx)
__RADDLE_BLAS_REAL(axpy) __RADDLE_BLAS_REAL(copy) __RADDLE_BLAS_REAL(dot) __RADDLE_BLAS_REAL(nrm2)
__RADDLE_BLAS_REAL(scal) __RADDLE_BLAS_REAL(gemv) __RADDLE_BLAS_REAL(ger) __RADDLE_BLAS_REAL(geam)
__RADDLE_BLAS_REAL(gemm) __RADDLE_BLAS_REAL(gemmBatched) __RADDLE_BLAS_REAL(gemmStridedBatched)
__RADDLE_BLAS_REAL(syrk) __RADDLE_BLAS_REAL(trsm) __RADDLE_BLAS_REAL(trsmBatched)
__RADDLE_BLAS(LtCreate) __RADDLE_BLAS(LtDestroy) __RADDLE_BLAS(LtMatmul) __RADDLE_BLAS(LtMatmulAlgoGetHeuristic)
__RADDLE_BLAS_OBJECT(LtMatmulDesc) __RADDLE_BLAS_OBJECT(LtMatrixLayout) __RADDLE_BLAS_OBJECT(LtMatmulPreference)
