//! Command lines of nvcc, as `nvcc --help` describes them and `nvcc --dryrun` shows their effect.
//!
//! Each option has a long and a short name. A value follows it or is joined by `=`, or directly to a name of one letter.
//! The preprocessor gets the options for the host compiler first, wherever they stand, and then nvcc's own in order.

use std::sync::Arc;

use itertools::Itertools;

use super::{Reading, gnu};
use crate::front::source::{Compile, Language, Release, nvcc_release};

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// Each has the option that is passed on.
    Macros(&'static str),
    Directories(&'static str),
    Headers,
    OptionFiles,
    HostOptions,
    Standard,
    Language,
    Architecture,
    GenerateCode,
    Relocatable,
    Output,
    /// It does not change what device code means.
    Inert,
}

const WITH_VALUE: &[(&str, Meaning)] = &[
    ("--define-macro -D", Meaning::Macros("-D")),
    ("--undefine-macro -U", Meaning::Macros("-U")),
    ("--include-path -I", Meaning::Directories("-I")),
    ("--system-include -isystem", Meaning::Directories("-isystem")),
    ("--pre-include -include", Meaning::Headers),
    ("--options-file -optf", Meaning::OptionFiles),
    ("--compiler-options -Xcompiler", Meaning::HostOptions),
    ("--std -std", Meaning::Standard),
    ("--x -x", Meaning::Language),
    ("--gpu-architecture -arch", Meaning::Architecture),
    ("--generate-code -gencode", Meaning::GenerateCode),
    ("--relocatable-device-code -rdc", Meaning::Relocatable),
    ("--output-file -o --dependency-output -MF --dependency-target-name -MT --output-directory -odir", Meaning::Output),
    (
        "--compiler-bindir -ccbin \
         --gpu-code -code --optimize -O --machine -m --threads -t --library -l --library-path -L --cudart -cudart \
         --cudadevrt -cudadevrt --linker-options -Xlinker --archive-options -Xarchive --ptxas-options -Xptxas \
         --nvlink-options -Xnvlink -Xfatbin -Xcudafe --maxrregcount -maxrregcount --ftz -ftz --prec-div -prec-div \
         --prec-sqrt -prec-sqrt --fmad -fmad --default-stream -default-stream --Werror -Werror --keep-dir -keep-dir \
         --diag-error -diag-error --diag-suppress -diag-suppress --diag-warn -diag-warn --dopt -dopt --time -time \
         --compress-mode -compress-mode --split-compile -split-compile --Ofast-compile -Ofc --target-directory \
         -target-dir --static-global-template-stub -static-global-template-stub --optimization-info -opt-info \
         --device-entity-has-hidden-visibility -device-entity-has-hidden-visibility --ftemplate-backtrace-limit \
         -ftemplate-backtrace-limit --brief-diagnostics -brief-diag --frandom-seed -frandom-seed",
        Meaning::Inert,
    ),
];

/// Switches that define a macro, and that nvcc needs again to accept the file.
const DEFINING: &[(&str, &str)] = &[
    ("--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"),
    ("--expt-relaxed-constexpr -expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"),
    ("--device-debug -G", "__CUDACC_DEBUG__"),
    ("--device-c -dc -rdc=true", "__CUDACC_RDC__"),
    ("--extensible-whole-program -ewp", "__CUDACC_EWP__"),
];

/// Apart from those that GCC has too.
const INERT: &str = "\
    --compile --cubin -cubin --fatbin -fatbin --ptx -ptx --optix-ir -optix-ir --ltoir -ltoir --device-w -dw --debug \
    --generate-line-info -lineinfo --use_fast_math -use_fast_math -*forward-unknown-* -*allow-unsupported-compiler \
    --generate-*dependenc* --keep -keep --save-temps --source-in-ptx -src-in-ptx --resource-usage -res-usage --W* \
    --disable-warnings --verbose --m64 --shared -*extra-device-vectorization --dlink-time-opt -dlto -*lto \
    -*no-compress -*display-error-number -*err-no --objdir-as-tempdir -objtemp -*use-local-env -*keep-device-functions";

/// A `*` in the list must not swallow the value of an option, as in `-DMODE=lto`.
fn is_inert(word: &str) -> bool {
    gnu::is_listed(INERT, word)
        && !["-D", "-U", "-I"].iter().any(|option| word.starts_with(option))
        && !word.contains('=')
}

struct Command<'r, 'a> {
    reading: &'r mut Reading<'a>,
    for_host_compiler: Vec<String>,
    /// `all` or `all-major`.
    every_architecture: Option<String>,
}

pub fn read(reading: &mut Reading<'_>, arguments: &[String], user: &Compile) -> Result<(), String> {
    let mut command = Command { reading, for_host_compiler: Vec::new(), every_architecture: None };
    let result = command.read(arguments, 0);
    let Command { reading, for_host_compiler, every_architecture } = command;
    let own = std::mem::take(&mut reading.build.arguments);
    let result = result.and(gnu::read(reading, &for_host_compiler));
    reading.build.arguments.extend(own);

    let is_native = reading.not_understood.iter().any(|option| option.ends_with("=native"));
    let is_default = reading.build.architectures.is_empty() && !is_native;
    if reading.build.language.is_some() && (is_default || every_architecture.is_some()) {
        let release = nvcc_release(&Compile { build: Some(Arc::new(reading.build.clone())), ..user.clone() });
        let numbers = architectures(release, every_architecture.as_deref());
        reading.build.architectures.extend(numbers.iter().map(|number| format!("sm_{number}")));
    }
    result
}

impl Command<'_, '_> {
    fn read(&mut self, arguments: &[String], depth: usize) -> Result<(), String> {
        let mut result = Ok(());
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if let Some(file) = word.strip_prefix('@') {
                result = result.and(self.apply(Meaning::OptionFiles, file, depth));
            } else if is_inert(word) || self.define_for(word) {
                self.reading.written.push(word.to_owned());
            } else if let Some((meaning, joined)) = with_value(word) {
                let value = joined.or_else(|| words.next()).unwrap_or_default();
                if ![Meaning::Output, Meaning::OptionFiles, Meaning::HostOptions].contains(&meaning) {
                    self.reading.written.push(if joined.is_some() {
                        word.to_owned()
                    } else {
                        format!("{word} {value}")
                    });
                }
                result = result.and(self.apply(meaning, value, depth));
            } else {
                // With `-forward-unknown-to-host-compiler`, which CMake always gives, the rest is the host compiler's.
                self.for_host_compiler.push(word.to_owned());
            }
        }
        result
    }

    /// Whether the word is a switch that defines a macro.
    fn define_for(&mut self, word: &str) -> bool {
        let Some((_, name)) = DEFINING.iter().find(|(names, _)| gnu::is_listed(names, word)) else { return false };
        self.reading.pass("-D", name);
        let again = if *name == "__CUDACC_RDC__" { "-rdc=true" } else { word };
        // Debug code is not what a kernel's author means to have checked.
        self.reading.build.nvcc_arguments.extend((*name != "__CUDACC_DEBUG__").then(|| again.to_owned()));
        true
    }

    fn apply(&mut self, meaning: Meaning, value: &str, depth: usize) -> Result<(), String> {
        let reading = &mut *self.reading;
        match meaning {
            Meaning::Macros(option) => items(value).iter().for_each(|item| reading.pass(option, item)),
            Meaning::Directories(option) => paths(value).for_each(|path| reading.pass_directory(option, &path)),
            Meaning::Headers => paths(value).for_each(|path| reading.pass_header("-include", &path)),
            Meaning::OptionFiles => {
                for file in paths(value) {
                    self.read(&self.reading.option_file(&file, depth)?, depth + 1)?;
                }
            }
            // A shell reads them again on their way to the host compiler.
            Meaning::HostOptions => {
                let words = paths(value).flat_map(|item| shlex::split(&item).unwrap_or_else(|| vec![item]));
                self.for_host_compiler.extend(words);
            }
            Meaning::Standard => reading.pass("-std=", value),
            Meaning::Language => {
                reading.build.language = (value == "cu").then_some(Language::Cuda);
                reading.is_for_host = value != "cu";
            }
            Meaning::Architecture if value == "native" => reading.not_understood.push("-arch=native".to_owned()),
            Meaning::Architecture if value.starts_with("all") => self.every_architecture = Some(value.to_owned()),
            // The virtual architecture decides the code. `code=` only names the GPUs that it is assembled for.
            Meaning::Architecture => {
                let name = real_name(value).ok_or_else(|| format!("{value} is no architecture"))?;
                reading.build.architectures.push(name);
            }
            Meaning::GenerateCode => {
                let name = value.split(',').find_map(|part| real_name(part.trim_matches('"').strip_prefix("arch=")?));
                reading.build.architectures.push(name.ok_or_else(|| format!("-gencode {value} has no arch="))?);
            }
            Meaning::Relocatable if value == "true" => drop(self.define_for("-rdc=true")),
            Meaning::Relocatable | Meaning::Output | Meaning::Inert => {}
        }
        Ok(())
    }
}

/// The option's meaning, and the value that is joined to it.
fn with_value(word: &str) -> Option<(Meaning, Option<&str>)> {
    let names = || WITH_VALUE.iter().flat_map(|(names, it)| names.split_whitespace().map(move |name| (name, *it)));
    let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    let whole = names().find(|(known, _)| *known == name).map(|(_, meaning)| (meaning, value));
    // Other letters begin too many of the host compiler's options.
    let letter = word.get(..2).filter(|letter| ["-D", "-U", "-I", "-L", "-l", "-O", "-t"].contains(letter));
    whole.or_else(|| Some((names().find(|(known, _)| Some(*known) == letter)?.1, Some(&word[2..]))))
}

/// A list is split at commas, but for those in double quotes or after a backslash.
fn items(list: &str) -> Vec<String> {
    let mut items = vec![String::new()];
    let mut is_quoted = false;
    let mut letters = list.chars().peekable();
    while let Some(letter) = letters.next() {
        is_quoted ^= letter == '"';
        let item = items.last_mut().expect("there is always an item");
        match letter {
            '\\' if letters.next_if_eq(&',').is_some() => item.push(','),
            ',' if !is_quoted => items.push(String::new()),
            _ => item.push(letter),
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

fn paths(list: &str) -> impl Iterator<Item = String> + use<> {
    let unquoted =
        |item: String| item.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(&item).to_owned();
    items(list).into_iter().map(unquoted)
}

fn real_name(architecture: &str) -> Option<String> {
    architecture.split_once('_').map(|(_, number)| format!("sm_{number}"))
}

/// Those that a release compiles for with `-arch=all`, with `-arch=all-major`, or with no option.
fn architectures(release: Release, wanted: Option<&str>) -> Vec<u32> {
    // Each with the first release that has it, and the first that no longer does.
    const RANGES: &[(&[u32], u32, u32)] = &[
        (&[35, 37], 0, 12000),
        (&[50, 52, 53, 60, 61, 62, 70, 72], 0, 13000),
        (&[75, 80, 86, 87], 0, u32::MAX),
        (&[88, 110], 13000, u32::MAX),
        (&[89, 90], 11080, u32::MAX),
        (&[100, 120], 12080, u32::MAX),
        (&[101], 12080, 13000),
        (&[103, 121], 12090, u32::MAX),
    ];
    let ranges = RANGES.iter().filter(|(_, first, end)| (*first..*end).contains(&release.number()));
    let all = ranges.flat_map(|(numbers, ..)| numbers.iter().copied()).sorted().collect_vec();
    match wanted {
        None => vec![if release.major < 13 { 52 } else { 75 }],
        Some("all-major") => all.iter().copied().filter(|&number| number % 10 == 0 || number == all[0]).collect(),
        Some(_) => all,
    }
}
