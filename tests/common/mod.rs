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
    let missing = COMPILERS.iter().find(|(extension, program)| mentions(extension) && newest(program).is_none());
    match missing.filter(|_| env::var_os("RADDLE_REQUIRE_TOOLS").is_none()) {
        Some((_, program)) => Trial::test(format!("{name} (needs {program})"), test).with_ignored_flag(true),
        None => Trial::test(name, test),
    }
}

/// The program under its own name, or with the highest version after it.
pub fn newest(program: &str) -> Option<PathBuf> {
    let version = |path: &Path| match path.file_name()?.to_str()?.strip_prefix(program)?.trim_start_matches('-') {
        "" | "Validator" => Some(0),
        suffix => suffix.parse::<u32>().ok(),
    };
    let directories = env::var_os("PATH").unwrap_or_default();
    let paths = env::split_paths(&directories).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| Some((version(&path)?, path))).max().map(|(_, path)| path)
}

pub fn run(trials: Vec<Trial>) -> ! {
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
