//! Compiles CUDA to PTX with nvcc, for files that clang does not take.

use super::dependencies::read_makefile;
use super::program::{Failure, NVCC};
use super::toolkit::nvcc_release;
use super::{Compiled, Job, Provenance};

/// They only let more files through, and a file with no build does not say whether it needs them.
const LENIENT: &[&str] = &["--extended-lambda", "--expt-relaxed-constexpr"];
/// The options of clang's that nvcc shares. Each takes a value.
const SHARED: &[&str] = &["-D", "-U", "-I", "-isystem", "-iquote", "-include", "-std="];

/// `why` ends the sentence that tells the user of it.
pub fn compile(job: &Job<'_>, architecture: &str, why: &str) -> Result<Compiled, Failure> {
    let output = job.scratch.join("nvcc.ptx");
    let makefile = job.scratch.join("nvcc.d");
    let mut arguments: Vec<String> = ["-ptx", "-lineinfo", "-w", "-x", "cu", "-MD"].map(str::to_owned).into();
    arguments.push(format!("-arch={architecture}"));
    match &job.options.build {
        Some(build) => arguments.extend_from_slice(&build.nvcc_arguments),
        None => arguments.extend(LENIENT.iter().map(ToString::to_string)),
    }
    let (translated, dropped) = translate(job);
    arguments.extend(translated);
    let files = ["-MF".as_ref(), makefile.as_os_str(), "-o".as_ref(), output.as_os_str(), job.path.as_os_str()];
    NVCC.find(job.options)?.run(arguments.iter().map(AsRef::as_ref).chain(files), job)?;
    match read_makefile(&makefile) {
        Some(files) => job.dependencies.add(files, job.options.include_directories()),
        None => job.dependencies.lose_track(),
    }
    let provenance = Provenance {
        architectures: vec![architecture.to_owned()],
        assumptions: vec![format!(
            "the optimised PTX of nvcc {} stands for the source{why}",
            nvcc_release(job.options)
        )],
        warnings: Vec::from_iter(
            (!dropped.is_empty()).then(|| format!("nvcc was not given clang's options: {}", dropped.join(" "))),
        ),
        ..Provenance::default()
    };
    Ok(Compiled { ir: std::fs::read(output)?, provenance, ..Compiled::default() })
}

/// The options in nvcc's spelling, and the others. Those were meant for clang, unless the user asked for nvcc.
fn translate(job: &Job<'_>) -> (Vec<String>, Vec<String>) {
    let mut dropped = Vec::new();
    let mut given = job.options.all_arguments().into_iter().map(|argument| argument.to_string_lossy().into_owned());
    let mut arguments = Vec::new();
    while let Some(argument) = given.next() {
        let Some((option, joined)) = SHARED.iter().find_map(|it| Some((*it, argument.strip_prefix(it)?))) else {
            let is_for_nvcc = NVCC.is_chosen(job.options) && job.options.arguments.contains(&argument);
            if is_for_nvcc { &mut arguments } else { &mut dropped }.push(argument);
            continue;
        };
        let value = if joined.is_empty() { given.next().unwrap_or_default() } else { joined.to_owned() };
        // nvcc splits values at commas.
        let value = value.replace(',', "\\,");
        arguments.extend(match option {
            "-std=" => ["-std".to_owned(), value.replace("gnu", "c")],
            "-iquote" => ["-I".to_owned(), value],
            _ => [option.to_owned(), value],
        });
    }
    (arguments, dropped)
}
