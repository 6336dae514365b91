//! Reads `compile_commands.json`: which files of a build hold kernels, and what their commands say that they mean.
//!
//! [`nvcc`] and [`gnu`] each read one family of command lines into a [`Reading`]. Only options that are known to be
//! harmless are passed on, since a database can name plugins and programs to run. Start at [`read_database`].

mod gnu;
mod nvcc;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use self::gnu::take_architectures;
use super::source::{Build, Compile, Driver, Language};
use crate::text::{ReadError, decode, read_file};

/// Option files can name each other.
const DEEPEST_OPTION_FILE: usize = 16;
/// Programs that run the compiler which follows them.
const LAUNCHERS: &[&str] = &["buildcache", "ccache", "cmake", "distcc", "env", "icecc", "sccache"];

#[derive(serde::Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// An entry for a file of kernels.
pub struct Compilation {
    pub path: PathBuf,
    pub build: Result<Build, ReadError>,
    /// Where the file has several entries, what tells this one from the others.
    pub distinction: Option<String>,
}

/// What has been read of one command so far.
struct Reading<'a> {
    directory: &'a Path,
    build: Build,
    /// The command compiles nothing for a GPU.
    is_for_host: bool,
    not_understood: Vec<String>,
    /// Every option but those that name outputs, as it was written.
    written: Vec<String>,
}

/// The entries that compile kernels, each once. `user` says which nvcc stands in for one that is not installed.
pub fn read_database(path: &Path, user: &Compile) -> Result<Vec<Compilation>, ReadError> {
    let entries: Vec<Entry> = serde_json::from_str(&decode(&read_file(path)?)).map_err(|cause| {
        ReadError::new(&path.to_string_lossy(), format!("this is no compilation database: {cause}"))
    })?;
    let mut found = Vec::new();
    for entry in entries {
        let directory = path.with_file_name("").join(&entry.directory);
        let file: PathBuf = directory.join(&entry.file).components().collect();
        let file = file.strip_prefix(".").unwrap_or(&file).to_owned();
        match read_entry(entry, &directory, user) {
            Ok(None) => {}
            Ok(Some((build, written))) => found.push((file, Ok(build), written)),
            Err(cause) => {
                let error =
                    ReadError::new(&file.to_string_lossy(), format!("its entry in {}: {cause}", path.display()));
                found.push((file, Err(error), Vec::new()));
            }
        }
    }
    let found = found.into_iter().unique_by(|(file, build, written)| {
        (file.clone(), written.clone(), build.as_ref().ok().map(|build| build.arguments.clone()))
    });
    let found = found.collect_vec();
    let commands = found.iter().map(|(file, _, written)| (file.clone(), written.clone())).into_group_map();
    let compilations = found.into_iter().map(|(path, build, written)| {
        let distinction = distinction(&written, &commands[&path]);
        Compilation { path, build, distinction }
    });
    Ok(compilations.collect())
}

/// `None` for an entry of another language, whatever is wrong with it.
fn read_entry(entry: Entry, directory: &Path, user: &Compile) -> Result<Option<(Build, Vec<String>)>, String> {
    let by_name = Language::of_extension(&entry.file).filter(|_| super::is_named_as_source(&entry.file));
    let Some(words) = entry.arguments.or_else(|| shlex::split(&entry.command?)) else {
        return by_name.map_or(Ok(None), |_| Err("there is no command that can be split".to_owned()));
    };
    let is_preamble = |word: &&String| word.starts_with('-') || word.contains('=') || LAUNCHERS.contains(&&*stem(word));
    let program = words.iter().position(|word| !is_preamble(&word)).unwrap_or(words.len());
    let (name, arguments) = words[program..].split_first().map_or(("", &[][..]), |(name, rest)| (name, rest));

    let mut reading = Reading {
        directory,
        build: Build::default(),
        is_for_host: false,
        not_understood: Vec::new(),
        written: Vec::new(),
    };
    let result = match &*stem(name) {
        "nvcc" => {
            reading.build.driver = Driver::Nvcc(if name.contains('/') { directory.join(name) } else { name.into() });
            reading.build.language = by_name.filter(|language| *language == Language::Cuda);
            nvcc::read(&mut reading, arguments, user)
        }
        // hipcc takes C++ for HIP.
        "hipcc" => {
            reading.build.driver = Driver::Hipcc;
            let is_cpp = super::has_extension(&entry.file, &["cc", "cpp", "cu", "cxx", "hip"]);
            reading.build.language = is_cpp.then_some(Language::Hip);
            gnu::read(&mut reading, arguments)
        }
        _ => gnu::read(&mut reading, arguments),
    };
    if reading.is_for_host || reading.build.language.or(by_name).is_none() {
        return Ok(None);
    }
    result?;
    Ok(Some(reading.finish(by_name)))
}

fn stem(program: &str) -> String {
    Path::new(program).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn distinction(own: &[String], all: &[Vec<String>]) -> Option<String> {
    if all.len() == 1 {
        return None;
    }
    let special = own.iter().filter(|option| !all.iter().all(|other| other.contains(option))).join(" ");
    let lacking = all.iter().flatten().filter(|option| !own.contains(option)).unique().join(" ");
    Some(match (special.is_empty(), lacking.is_empty()) {
        (false, _) => format!("built with {special}"),
        (true, false) => format!("built without {lacking}"),
        (true, true) => format!("built with {}", own.join(" ")),
    })
}

impl Reading<'_> {
    fn pass(&mut self, option: &str, value: &str) {
        self.build.arguments.push(format!("{option}{value}"));
    }

    /// glslang takes `-I` only with its directory joined to it.
    fn pass_directory(&mut self, option: &str, directory: &str) {
        self.pass(option, &self.directory.join(directory).to_string_lossy());
    }

    fn pass_header(&mut self, option: &str, header: &str) {
        self.build.arguments.extend([option.to_owned(), header.to_owned()]);
    }

    fn option_file(&self, name: &str, depth: usize) -> Result<Vec<String>, String> {
        if depth == DEEPEST_OPTION_FILE {
            return Err(format!("the option file {name} names itself"));
        }
        let text = decode(&read_file(&self.directory.join(name)).map_err(|error| error.to_string())?);
        shlex::split(&text).ok_or_else(|| format!("the option file {name} has an unclosed quote"))
    }

    fn finish(mut self, by_name: Option<Language>) -> (Build, Vec<String>) {
        self.locate_headers();
        let build = &mut self.build;
        if self.not_understood.iter().any(|option| option.ends_with("=native")) {
            build
                .warnings
                .push("the build is for the GPU of its machine: name that after --, as --offload-arch".into());
        } else if build.architectures.is_empty() {
            let default = match build.language.or(by_name) {
                Some(Language::Cuda) => Some("sm_52"),
                _ => None,
            };
            build.architectures.extend(default.map(str::to_owned));
        }
        build.architectures = build.architectures.iter().unique().cloned().collect();
        let options = self.not_understood.iter().filter(|option| !option.ends_with("=native")).unique().join(" ");
        if !options.is_empty() {
            build.warnings.push(format!("options of the build are not understood, and may change the code: {options}"));
        }
        (self.build, self.written)
    }

    /// A header that an option names is sought in the command's directory first, which is not where raddle runs.
    fn locate_headers(&mut self) {
        let options = Compile { arguments: self.build.arguments.clone(), ..Compile::default() };
        let directories = [self.directory.to_owned()].into_iter().chain(options.include_directories()).collect_vec();
        let arguments = &mut self.build.arguments;
        for index in arguments.iter().positions(|it| it == "-include" || it == "-imacros").collect_vec() {
            let Some(header) = arguments.get_mut(index + 1) else { continue };
            if let Some(path) = directories.iter().map(|directory| directory.join(&*header)).find(|it| it.is_file()) {
                *header = path.to_string_lossy().into_owned();
            }
        }
    }
}
