//! Compiles a GLSL or HLSL compute shader to SPIR-V.

use std::ffi::OsString;
use std::path::Path;

use super::program::{Failure, GLSLANG};
use super::{Compiled, Job, Language, headers, joined};
use crate::text::decode;

const COMMON: &[&str] = &["-g", "-S", "comp", "--auto-map-bindings", "--auto-map-locations"];
const VULKAN: &[&str] = &["-V", "--target-env", "vulkan1.3"];
/// Only OpenGL has uniforms outside blocks.
const OPENGL: &[&str] = &["-G"];
const HLSL: &[&str] = &["-V", "-D", "-Od", "-e", "main"];
/// glslc turns it on unasked, so shaders that were written for glslc leave it out.
const INCLUDES: &str = "GL_GOOGLE_include_directive";

pub fn compile(job: &Job<'_>, language: Language) -> Result<Compiled, Failure> {
    let is_hlsl = language == Language::Hlsl;
    let glslang = GLSLANG.find(job.options)?;
    let output = job.scratch.join("shader.spv");
    let input = if is_hlsl { vec![job.path.clone().into()] } else { glsl_input(job)? };
    let attempt = |environment: &[&str]| {
        let fixed = COMMON.iter().chain(environment).map(OsString::from);
        let written = ["-o".into(), output.clone().into()];
        glslang.run(itertools::chain!(fixed, job.options.all_arguments(), written, input.iter().cloned()), job)
    };
    if is_hlsl { attempt(HLSL) } else { attempt(VULKAN).or_else(|first| attempt(OPENGL).map_err(|_| first)) }?;
    job.dependencies.follow_includes(&job.path, job.options.include_directories());
    Ok(Compiled { ir: std::fs::read(output)?, ..Compiled::default() })
}

/// The arguments that name the shader. Older releases take no preamble, so an extension goes into a copy.
fn glsl_input(job: &Job<'_>) -> std::io::Result<Vec<OsString>> {
    let Some(text) = enabling_includes(&decode(&std::fs::read(&job.path)?), &job.path) else {
        return Ok(vec![job.path.clone().into()]);
    };
    let copy = job.scratch.join("copy").join("shader");
    headers::write(&copy, &text)?;
    Ok(vec![joined("-I", std::path::absolute(&job.path)?.with_file_name("")), copy.into()])
}

/// The shader with the extension turned on and its lines numbered as before, if it needs that.
fn enabling_includes(text: &str, path: &Path) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let find = |directive: &str| {
        let is_it = |line: &&str| line.trim().strip_prefix('#').is_some_and(|it| it.trim().starts_with(directive));
        lines.iter().position(is_it)
    };
    let after_version = find("include").filter(|_| !text.contains(INCLUDES)).and(find("version"))? + 1;
    let name = path.to_string_lossy().replace(['"', '\n'], "?");
    let added = format!("#extension {INCLUDES} : enable\n#line {} \"{name}\"", after_version + 1);
    lines.insert(after_version, &added);
    Some(lines.join("\n") + "\n")
}
