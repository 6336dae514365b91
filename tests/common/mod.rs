//! What the test runners share: finding their files, and leaving out tests whose compiler is missing.

use std::path::{Path, PathBuf};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

pub const RADDLE: &str = env!("CARGO_BIN_EXE_raddle");

/// The program that reads files with each extension.
const COMPILERS: [(&str, &str); 5] =
    [("cu", "clang"), ("hip", "clang"), ("cl", "clang"), ("comp", "glslang"), ("bc", "llvm-dis")];

/// In order of name.
pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// A test that reads the files named in `text`. If it cannot run here it is ignored, unless
/// `RADDLE_REQUIRE_TOOLS` is set.
pub fn trial(name: String, text: &str, test: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
    let mentions = |extension: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '.').any(|word| word.ends_with(&format!(".{extension}")))
    };
    let missing = COMPILERS.iter().find(|(extension, program)| mentions(extension) && !is_installed(program));
    match missing.filter(|_| env::var_os("RADDLE_REQUIRE_TOOLS").is_none()) {
        Some((_, program)) => Trial::test(format!("{name} (needs {program})"), test).with_ignored_flag(true),
        None => Trial::test(name, test),
    }
}

/// Under its own name or with a version after it.
fn is_installed(program: &str) -> bool {
    let is_it = |name: &str| {
        let suffix = name.strip_prefix(program).map(|rest| rest.trim_start_matches('-'));
        suffix.is_some_and(|suffix| suffix == "Validator" || suffix.chars().all(|c| c.is_ascii_digit()))
    };
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .any(|it| is_it(&it.file_name().to_string_lossy()))
}

pub fn run(trials: Vec<Trial>) -> ! {
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
