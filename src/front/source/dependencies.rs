//! The files on which a compilation depends: those that it read, and those whose absence it relied on.
//!
//! A new header can hide one further down the search path, or turn a `__has_include`. So each name that a file asks
//! for counts in every directory where the compiler could look for it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_128;

use crate::text::protect;

/// File systems keep times as coarsely as this, so a file this new can change again and keep its time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// Gathers over all the runs of a compiler that one file takes.
pub struct Dependencies {
    started: SystemTime,
    files: RefCell<BTreeSet<PathBuf>>,
    directories: RefCell<BTreeSet<PathBuf>>,
    is_complete: Cell<bool>,
}

/// What was at a path.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Stamp {
    Absent,
    /// It was not read, so only that it is there matters.
    Present,
    /// A hash of its identity, size and times. The time of the last change is one that no program can set.
    Metadata(u128),
    Contents(u128),
}

/// A header as a directive names it.
struct Request {
    name: PathBuf,
    is_quoted: bool,
}

impl Dependencies {
    pub fn starting_now() -> Self {
        let (files, directories) = Default::default();
        Self { started: SystemTime::now(), files, directories, is_complete: Cell::new(true) }
    }

    /// A compiler did not say what it read.
    pub fn lose_track(&self) {
        self.is_complete.set(false);
    }

    pub fn add(&self, files: impl IntoIterator<Item = PathBuf>, search_path: impl IntoIterator<Item = PathBuf>) {
        self.files.borrow_mut().extend(files.into_iter().inspect(|file| protect(file)));
        self.directories.borrow_mut().extend(search_path);
    }

    /// For a compiler that does not list what it read: all that the directives of `root` could lead to.
    pub fn follow_includes(&self, root: &Path, mut search_path: Vec<PathBuf>) {
        let mut files = vec![root.to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(file) = files.pop() {
            if file.canonicalize().is_ok_and(|canonical| seen.insert(canonical)) {
                search_path.push(file.with_file_name(""));
                for request in requests(&fs::read(&file).unwrap_or_default()) {
                    files.extend(search_path.iter().map(|it| it.join(&request.name)).filter(|it| it.is_file()));
                }
                self.add([file], []);
            }
        }
        self.add([], search_path);
    }

    /// `None` if what was read is not known, as when a file has changed since the compilation began.
    pub fn stamps(&self, scratch: &Path) -> Option<Vec<(PathBuf, Stamp)>> {
        let files = self.files.borrow();
        let directories = self.directories.borrow();
        let mut stamps = Vec::new();
        let mut probes = BTreeSet::new();
        let mut names = BTreeSet::new();
        for file in files.iter() {
            let contents = fs::read(file).ok()?;
            for Request { name, is_quoted } in requests(&contents) {
                probes.extend(is_quoted.then(|| file.with_file_name("").join(&name)));
                names.insert(name);
            }
            // A macro can name a header, and the directive then does not show it.
            names.extend(directories.iter().filter_map(|it| file.strip_prefix(it).ok()).map(Path::to_owned));
            if !file.starts_with(scratch) {
                let metadata = fs::metadata(file).ok()?;
                let is_old = self.started.duration_since(changed(&metadata)).ok()? > CLOCK_GRAIN;
                let stamp = if is_old { identity(&metadata) } else { Stamp::Contents(xxh3_128(&contents)) };
                stamps.push((file.clone(), stamp));
            }
        }
        probes.extend(directories.iter().flat_map(|directory| names.iter().map(|name| directory.join(name))));
        let mut absent = BTreeSet::new();
        for probe in probes.into_iter().filter(|probe| !probe.starts_with(scratch) && !files.contains(probe)) {
            match fs::metadata(&probe) {
                Ok(metadata) if metadata.is_file() && changed(&metadata) > self.started => return None,
                Ok(_) => stamps.push((probe, Stamp::Present)),
                // One missing directory stands for all the names under it.
                Err(_) => absent.extend(probe.ancestors().take_while(is_absent).last().map(Path::to_owned)),
            }
        }
        stamps.extend(absent.into_iter().map(|path| (path, Stamp::Absent)));
        self.is_complete.get().then_some(stamps)
    }
}

impl Stamp {
    /// Of a program or another file that is too large to read each time.
    pub fn of_metadata(path: &Path) -> Self {
        fs::metadata(path).map_or(Self::Absent, |metadata| identity(&metadata))
    }

    pub fn holds(self, path: &Path) -> bool {
        match self {
            Self::Absent => !path.exists(),
            Self::Present => path.exists(),
            Self::Metadata(_) => self == Self::of_metadata(path),
            Self::Contents(hash) => fs::read(path).is_ok_and(|contents| xxh3_128(&contents) == hash),
        }
    }
}

fn is_absent(path: &&Path) -> bool {
    *path != "" && !path.exists()
}

fn identity(it: &Metadata) -> Stamp {
    let fields = (it.dev(), it.ino(), it.size(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec());
    Stamp::Metadata(xxh3_128(format!("{fields:?}").as_bytes()))
}

fn changed(metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0).cast_unsigned(), metadata.ctime_nsec() as u32)
}

/// Every `"name"` and `<name>` on a line that speaks of including, in whichever branch of the preprocessor.
fn requests(contents: &[u8]) -> Vec<Request> {
    let text = String::from_utf8_lossy(contents);
    let lines = text.lines().filter(|line| {
        let is_directive = line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with('#');
        line.contains("__has_") || is_directive && (line.contains("include") || line.contains("embed"))
    });
    let named_in = |line: &str| -> Vec<Request> {
        let quoted = line.split('"').skip(1).step_by(2).map(|name| (name, true));
        let angled = line.split('<').skip(1).filter_map(|rest| Some((rest.split_once('>')?.0, false)));
        quoted.chain(angled).map(|(name, is_quoted)| Request { name: name.into(), is_quoted }).collect()
    };
    lines.flat_map(named_in).collect()
}

/// The prerequisites in the rule for `make` that a compiler writes for `-MD`.
pub fn read_makefile(path: &Path) -> Option<Vec<PathBuf>> {
    let rule = fs::read_to_string(path).ok()?;
    let names = rule.split_once(": ")?.1.replace("\\\n", " ").replace("\\ ", "\0");
    let unescaped = |name: &str| name.replace('\0', " ").replace("\\#", "#").replace("$$", "$").into();
    Some(names.split_ascii_whitespace().map(unescaped).collect())
}
