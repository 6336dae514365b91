//! The headers in `include/`, which the binary carries and writes out for each compilation.

use std::path::Path;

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
    "relaxed.h",
    "textures.h",
    "vector_maths.h",
    "vectors.h",
];

/// The toolkits' headers that ours replace: each group with what including one of them does.
const REPLACED: &[(&[&str], &str)] = &[
    (
        &[
            "cooperative_groups.h",
            "cooperative_groups/reduce.h",
            "cooperative_groups/scan.h",
            "crt/sm_70_rt.hpp",
            "cuda.h",
            "cuda_pipeline.h",
            "cuda_profiler_api.h",
            "cuda_runtime.h",
            "cuda_runtime_api.h",
            "curand_kernel.h",
            "device_functions.h",
            "device_launch_parameters.h",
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
    (&["cuda_fp16.h", "cuda_bf16.h", "hip/hip_fp16.h", "hip/hip_bf16.h"], "#include <raddle/halves.h>\n"),
    (&["cuda_fp8.h"], "#include <raddle/quarters.h>\n"),
    (&["cublas_v2.h", "cublasLt.h"], "#include <raddle/blas.h>\n"),
    (&["omp.h"], "#if __has_include_next(<omp.h>)\n#include_next <omp.h>\n#else\n#include <raddle/openmp.h>\n#endif\n"),
];

/// Ours go into `raddle/`, so that they hide none of the user's.
pub fn write_own(directory: &Path) -> std::io::Result<()> {
    OWN.iter().try_for_each(|(name, text)| write(&directory.join("raddle").join(name), text))
}

pub fn write_replacements(directory: &Path) -> std::io::Result<()> {
    let mut files = REPLACED.iter().flat_map(|(names, text)| names.iter().map(move |name| (name, text)));
    files.try_for_each(|(name, text)| write(&directory.join(name), text))
}

pub fn write(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text)
}
