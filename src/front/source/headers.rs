//! The headers in `include/`, which the binary carries and writes out for each compilation.

use std::path::{Path, PathBuf};

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../include/", $name)))),*]
    };
}

const OWN: &[(&str, &str)] = embed![
    "amd.h",
    "annotations.h",
    "atomics.h",
    "blas.h",
    "device.h",
    "extensions.h",
    "groups.h",
    "halves.h",
    "host.h",
    "implicit.h",
    "maths.h",
    "nvidia.h",
    "opencl.h",
    "openmp.h",
    "quarters.h",
    "random.h",
    "recovery.h",
    "relaxed.h",
    "textures.h",
    "toolkit.h",
    "vector_maths.h",
    "vectors.h",
];

/// The headers of the runtime that ours replace: each group with what including one of them does.
///
/// Other headers test the include guards of the real ones, so those are defined too.
const RUNTIME: &[(&[&str], &str)] = &[
    (
        &[
            "builtin_types.h",
            "cooperative_groups/reduce.h",
            "cooperative_groups/scan.h",
            "crt/sm_70_rt.hpp",
            "cuda_pipeline.h",
            "cuda_pipeline_primitives.h",
            "cuda_runtime.h",
            "cuda_runtime_api.h",
            "device_atomic_functions.h",
            "device_functions.h",
            "device_launch_parameters.h",
            "driver_types.h",
            "helper_math.h",
            "hip/hip_cooperative_groups.h",
            "hip/hip_runtime.h",
            "hip/hip_runtime_api.h",
            "hip/hip_version.h",
            "math_constants.h",
            "vector_functions.h",
            "vector_types.h",
        ],
        "",
    ),
    (&["cooperative_groups.h"], "#define _COOPERATIVE_GROUPS_H_\n"),
    (&["cuda.h"], "#define __cuda_cuda_h__\n"),
    (&["cuda_fp16.h"], "#define __CUDA_FP16_H__\n#define __CUDA_FP16_TYPES_EXIST__\n#include <raddle/halves.h>\n"),
    (&["cuda_bf16.h"], "#define __CUDA_BF16_H__\n#define __CUDA_BF16_TYPES_EXIST__\n#include <raddle/halves.h>\n"),
    (&["hip/hip_fp16.h", "hip/hip_bf16.h"], "#include <raddle/halves.h>\n"),
    (&["cuda_fp8.h"], "#define __CUDA_FP8_H__\n#define __CUDA_FP8_TYPES_EXIST__\n#include <raddle/quarters.h>\n"),
    (&["cuda_fp4.h"], "#define __CUDA_FP4_H__\n#define __CUDA_FP4_TYPES_EXIST__\n#include <raddle/quarters.h>\n"),
];

/// The headers of libraries that are installed apart from the runtime, so that a toolkit may lack them.
const LIBRARIES: &[(&[&str], &str)] = &[
    (&["cublas_v2.h", "cublasLt.h"], "#include <raddle/blas.h>\n"),
    (&["curand_kernel.h"], "#include <raddle/random.h>\n"),
    // Clang's own wrapper of the runtime includes this one.
    (&["curand_mtgp32_kernel.h"], ""),
    (
        &["cuda_profiler_api.h"],
        "#ifdef __RADDLE_TOOLKIT\nextern \"C\" cudaError_t cudaProfilerStart(), cudaProfilerStop();\n#endif\n",
    ),
    (&["omp.h"], "#if __has_include_next(<omp.h>)\n#include_next <omp.h>\n#else\n#include <raddle/openmp.h>\n#endif\n"),
];

/// Whether a header is that of a vendor's library for the host, or of MPI. Many projects name those in quotes.
pub fn is_of_host_library(name: &str) -> bool {
    const NAMES: &str = "cublas cublas_api cudnn cufft cufftXt curand cusolverDn cusolverSp cusparse cusparse_v2 cutensor \
        hipblas hipfft hiprand hipsolver hipsparse miopen mpi nccl npp nvml nvrtc nvToolsExt nvtx3 rccl rocblas rocfft \
        rocrand rocsolver rocsparse";
    // ROCm's libraries have a directory each.
    let library = name.split_once('/').map_or(name.strip_suffix(".h"), |(directory, _)| Some(directory));
    NAMES.split(' ').any(|known| Some(known) == library)
}

/// Ours go into `raddle/`, so that they hide none of the user's.
pub fn write_own(scratch: &Path) -> std::io::Result<()> {
    OWN.iter().try_for_each(|(name, text)| write(&scratch.join("raddle").join(name), text))
}

/// Gives a directory to search in place of a toolkit's.
pub fn write_replacements(scratch: &Path) -> std::io::Result<PathBuf> {
    write_groups(scratch.join("toolkit"), RUNTIME.iter().chain(LIBRARIES))
}

/// Gives a directory to search after a toolkit's.
pub fn write_supplements(scratch: &Path) -> std::io::Result<PathBuf> {
    write_groups(scratch.join("libraries"), LIBRARIES.iter())
}

fn write_groups(
    directory: PathBuf,
    groups: impl Iterator<Item = &'static (&'static [&'static str], &'static str)>,
) -> std::io::Result<PathBuf> {
    let mut files = groups.flat_map(|(names, text)| names.iter().map(move |name| (name, text)));
    files.try_for_each(|(name, text)| write(&directory.join(name), text))?;
    Ok(directory)
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, contents)
}
