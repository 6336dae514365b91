//! Keeps compiled IR between runs.
//!
//! A slot is named by a hash of how the file is compiled, and holds the IR with a stamp of each of its
//! [dependencies](super::dependencies). It is replaced by a rename and ends with a checksum, so a reader gets a whole
//! entry or none, whatever other processes do. Any trouble with the cache only makes raddle compile again.

use std::env;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::dependencies::Stamp;
use super::program::{CLANG, GLSLANG, LLVM_DIS, NVCC, Tool};
use super::toolkit::{AMD, NVIDIA, nvcc_of};
use super::{Compile, Compiled, Language};

/// Beyond this many bytes in all, the entries that were used longest ago are removed.
const CAPACITY: u64 = 2 << 30;
const EXTENSION: &str = "raddle-ir";
/// The variables through which the environment adds to a compiler's options.
const VARIABLES: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
    "SDKROOT",
];

const OPTION_FILES: [&str; 4] = ["@", "--config", "-optf", "--options-file"];

pub struct Slot(PathBuf);

/// The first line of an entry. The IR follows it.
#[derive(serde::Serialize, serde::Deserialize)]
struct Header<T> {
    source: u128,
    stamps: Vec<(PathBuf, Stamp)>,
    compiled: T,
}

impl Slot {
    /// `None` if the cache is off or has no place, or if options come from a file, which the key would not cover.
    pub fn of(path: &Path, language: Language, options: &Compile) -> Option<Self> {
        let directory = directory().filter(|_| !options.skips_cache)?;
        if options.arguments.iter().any(|argument| OPTION_FILES.iter().any(|start| argument.starts_with(start))) {
            return None;
        }
        let mut key = Xxh3::new();
        (env::current_dir().ok()?, path, language, options).hash(&mut key);
        VARIABLES.iter().for_each(|variable| env::var_os(variable).hash(&mut key));
        let tools: &[&Tool] = match language {
            Language::Bitcode => &[&LLVM_DIS],
            Language::Cuda => &[&CLANG, &NVCC],
            Language::Hip | Language::OpenCl | Language::OpenClCpp => &[&CLANG],
            Language::Glsl | Language::Hlsl => &[&GLSLANG],
        };
        let compilers = tools.iter().flat_map(|tool| tool.candidates(options)).map(|(_, program)| program);
        // raddle itself holds headers and chooses flags.
        for program in compilers.chain(nvcc_of(options)).chain([env::current_exe().ok()?]) {
            format!("{program:?} {:?}", Stamp::of_metadata(&program)).hash(&mut key);
        }
        match language {
            Language::Cuda => NVIDIA.installed(options).hash(&mut key),
            Language::Hip => AMD.installed(options).hash(&mut key),
            _ => {}
        }
        Some(Self(directory.join(format!("{:032x}.{EXTENSION}", key.digest128()))))
    }

    pub fn load(&self, source: &[u8]) -> Option<Compiled> {
        let entry = fs::read(&self.0).ok()?;
        let (body, checksum) = entry.split_last_chunk::<16>()?;
        if self.checksum(body) != *checksum {
            return None;
        }
        let (header, ir) = body.split_at(body.iter().position(|&byte| byte == b'\n')? + 1);
        let header: Header<Compiled> = serde_json::from_slice(header).ok()?;
        if header.source != xxh3_128(source) || !header.stamps.iter().all(|(path, stamp)| stamp.holds(path)) {
            return None;
        }
        header
            .stamps
            .iter()
            .filter(|(_, stamp)| *stamp != Stamp::Absent)
            .for_each(|(path, _)| crate::text::protect(path));
        let _ = File::open(&self.0).and_then(|file| file.set_modified(SystemTime::now()));
        Some(Compiled { ir: ir.to_vec(), ..header.compiled })
    }

    pub fn store(&self, source: &[u8], stamps: Vec<(PathBuf, Stamp)>, compiled: &Compiled) {
        let write = || -> std::io::Result<()> {
            let mut entry = serde_json::to_vec(&Header { source: xxh3_128(source), stamps, compiled })?;
            entry.push(b'\n');
            entry.extend(&compiled.ir);
            entry.extend(self.checksum(&entry));
            let directory = self.0.with_file_name("");
            fs::create_dir_all(&directory)?;
            let mut draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&directory)?;
            draft.write_all(&entry)?;
            draft.persist(&self.0)?;
            evict(&directory, CAPACITY)
        };
        let _ = write();
    }

    /// It covers the slot's name, so that an entry which lands in another slot is damaged too.
    fn checksum(&self, body: &[u8]) -> [u8; 16] {
        let mut hash = Xxh3::new();
        self.0.file_name().hash(&mut hash);
        hash.update(body);
        hash.digest128().to_le_bytes()
    }
}

fn directory() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = || named("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    named("RADDLE_CACHE_DIR").or_else(|| Some(caches()?.join("raddle").join("ir")))
}

pub(super) fn evict(directory: &Path, capacity: u64) -> std::io::Result<()> {
    let paths = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
    let entries = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)).filter_map(|path| {
        let metadata = fs::metadata(&path).ok()?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    });
    let mut total = 0;
    for (_, bytes, path) in entries.sorted().rev() {
        total += bytes;
        if total > capacity {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
