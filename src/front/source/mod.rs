use super::ReadError;
use std::path::{Path, PathBuf};

/// How to compile source files.
#[derive(Clone, Debug, Default)]
pub struct Compile {
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// Passed on as they are.
    pub arguments: Vec<String>,
    /// The program to run in place of the newest on the path.
    pub compiler: Option<PathBuf>,
}

/// Gives the IR, or `None` if the file is neither source nor bitcode.
pub fn compile(_path: &Path, _bytes: &[u8], _options: &Compile) -> Result<Option<Vec<u8>>, ReadError> {
    Ok(None)
}
