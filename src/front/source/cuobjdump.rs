//! Takes the PTX out of objects, libraries, programs and fat binaries, with NVIDIA's `cuobjdump`.

use std::path::Path;

use itertools::Itertools;

use super::program::{CUOBJDUMP, Failure, finish};
use super::{Compile, Compiled, Provenance};
use crate::budget::Cancellation;

/// Of ELF files, `ar` archives and fat binaries.
const MAGIC: [&[u8]; 3] = [b"\x7fELF", b"!<arch>\n", b"\x50\xed\x55\xba"];

pub fn is_binary(start: &[u8]) -> bool {
    MAGIC.iter().any(|magic| start.starts_with(magic))
}

pub fn extract(
    path: &Path,
    options: &Compile,
    scratch: &Path,
    cancellation: &Cancellation,
) -> Result<Vec<Compiled>, Failure> {
    let program = CUOBJDUMP.find(options)?;
    let mut command = program.command(scratch);
    // Extracting to files would lose those modules of a library that have one name.
    let dump = program.succeeded(finish(command.arg("--dump-ptx").arg(std::path::absolute(path)?), cancellation)?)?;
    let dump = String::from_utf8_lossy(&dump);
    let modules = dump.split("\nFatbin ptx code:").skip(1).zip(1..).filter_map(|(section, number)| {
        let text = &section[section.find("\n.version")? + 1..];
        let end = ["\nFatbin ", "\nmember "].iter().filter_map(|heading| text.find(heading)).min();
        let target = text.lines().find_map(|line| line.strip_prefix(".target "))?.split(',').next()?.trim();
        Some(Compiled {
            ir: text[..end.unwrap_or(text.len())].into(),
            member: Some(format!("{number}.{target}.ptx")),
            provenance: Provenance { architectures: vec![target.to_owned()], ..Provenance::default() },
            ..Compiled::default()
        })
    });
    let modules = modules.collect_vec();
    if modules.is_empty() {
        let help =
            "raddle does not read machine code; build with `-gencode arch=compute_80,code=compute_80` or the like";
        return Err(Failure::new("it holds no PTX".to_owned()).with_help(help));
    }
    Ok(modules)
}
