//! Writes files whole or not at all, and never over one that this process has read.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Keeps [`replace_file`] from writing over this file, under any name. `-` is standard input.
pub fn protect(path: &Path) {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
}

/// A link keeps pointing at the file, and the file keeps its permissions.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    match &old {
        // A device or a pipe holds nothing that could be lost.
        Some(old) if !old.is_file() => return fs::write(path, contents),
        Some(old) if is_input(old) => return Err(io::Error::other("it is one of the files that raddle reads")),
        // Renaming would get round the file's own permissions.
        Some(_) => drop(File::options().write(true).open(path)?),
        None => {}
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    let new = builder.permissions(Permissions::from_mode(0o666)).tempfile_in(target.with_file_name(""));
    // The name of the temporary file would only confuse.
    let mut new = new.map_err(|cause| io::Error::from(cause.kind()))?;
    new.as_file_mut().write_all(contents)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
        new.as_file().sync_all()?;
    }
    new.persist(target).map(drop).map_err(|failure| failure.error)
}

fn is_input(file: &Metadata) -> bool {
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    inputs.iter().flat_map(fs::metadata).any(|input| (input.dev(), input.ino()) == (file.dev(), file.ino()))
}
