//! Compiles a GLSL or HLSL compute shader to SPIR-V.

use std::ffi::OsString;

use super::Job;
use super::program::{Failure, GLSLANG};

const COMMON: &[&str] = &["-g", "-S", "comp", "--auto-map-bindings", "--auto-map-locations"];
const VULKAN: &[&str] = &["-V", "--target-env", "vulkan1.3"];
/// Only OpenGL has uniforms outside blocks.
const OPENGL: &[&str] = &["-G"];
const HLSL: &[&str] = &["-V", "-D", "-Od", "-e", "main"];

pub fn compile(job: &Job<'_>, is_hlsl: bool) -> Result<Vec<u8>, Failure> {
    let (glslang, output) = (GLSLANG.find(job.options)?, job.scratch.join("shader.spv"));
    let attempt = |environment: &[&str]| {
        let fixed = COMMON.iter().chain(environment).map(OsString::from);
        let files = ["-o".into(), output.clone().into(), job.path.clone().into()];
        glslang.run(fixed.chain(job.user_arguments()).chain(files))
    };
    if is_hlsl { attempt(HLSL) } else { attempt(VULKAN).or_else(|first| attempt(OPENGL).map_err(|_| first)) }?;
    Ok(std::fs::read(output)?)
}
