//! Command lines in the style of GCC: those of clang and hipcc, and what nvcc hands to its host compiler.

use super::Reading;
use crate::front::source::Language;

#[derive(Clone, Copy)]
enum Meaning {
    /// Each has the option that is passed on.
    Macro(&'static str),
    Directory(&'static str),
    Header(&'static str),
    Standard,
    Language,
    AddArchitectures,
    RemoveArchitectures,
    /// Its value is an option for the device's compilation.
    Forward,
    Output,
    /// It does not change what device code means.
    Inert,
}

/// The options that take a value. It may follow as an argument, or be joined: by `=` to a name with two dashes.
/// A name comes before any that begins it.
const WITH_VALUE: &[(&str, Meaning)] = &[
    ("-D --define-macro", Meaning::Macro("-D")),
    ("-U --undefine-macro", Meaning::Macro("-U")),
    ("-I --include-directory", Meaning::Directory("-I")),
    ("-isystem-after -idirafter --include-directory-after", Meaning::Directory("-idirafter")),
    ("-isystem -cxx-isystem", Meaning::Directory("-isystem")),
    ("-iquote", Meaning::Directory("-iquote")),
    ("--sysroot -isysroot", Meaning::Directory("--sysroot=")),
    ("--cuda-path", Meaning::Directory("--cuda-path=")),
    ("--rocm-path --hip-path", Meaning::Directory("--rocm-path=")),
    // CMake names the header of a precompiled one too.
    ("-include-pch", Meaning::Inert),
    ("-include --include", Meaning::Header("-include")),
    ("-imacros --imacros", Meaning::Header("-imacros")),
    ("-std= --std", Meaning::Standard),
    ("-x --language", Meaning::Language),
    ("--offload-arch --cuda-gpu-arch --amdgpu-target", Meaning::AddArchitectures),
    ("--no-offload-arch --no-cuda-gpu-arch", Meaning::RemoveArchitectures),
    ("-Xclang -Xpreprocessor -Xarch_device", Meaning::Forward),
    ("-o --output -MF -MT -MQ -MJ", Meaning::Output),
    ("-Xarch_host -Xlinker -Xassembler -Xcuda-ptxas -Xcuda-fatbinary -Xoffload-linker -mllvm", Meaning::Inert),
    ("-L -l -B --param --gcc-toolchain --gcc-install-dir --ptxas-path --hip-device-lib-path", Meaning::Inert),
];

/// They change the code, and clang takes them as they are.
const PASSED: &str = "\
    -cl-* -fchar8_t -fcuda-short-ptr -fms-extensions -fno-char8_t -fno-delete-null-pointer-checks -fno-exceptions \
    -fno-rtti -fno-short-enums -fno-signed-char -fno-strict-overflow -fno-unsigned-char -fno-wrapv -fpack-struct* \
    -fshort-enums -fshort-wchar -fsigned-char -fsingle-precision-constant -fstrict-overflow -ftemplate-depth* \
    -fconstexpr-depth=* -funsigned-char -fwrapv -mcode-object-version=* -mno-wavefrontsize64 -mwavefrontsize64 \
    --gpu-max-threads-per-block=* --target=spir*";

/// Of these, only the macro that they define matters.
const DEFINING: &[(&str, &str)] = &[
    ("-ffast-math -Ofast", "__FAST_MATH__"),
    ("-fopenmp -fopenmp=*", "_OPENMP=201511"),
    ("-pthread", "_REENTRANT"),
    ("-fgpu-rdc -fcuda-rdc", "__CLANG_RDC__"),
];

/// Optimisation, warnings, debugging, linking, the rounding of floats, and the host's machine and library.
const INERT: &str = "\
    -c -S -v -w -g* -O* -W* -M -MD -MM -MMD -MP -pipe -pedantic* -emit-llvm -save-temps* -shared -static* -rdynamic \
    -stdlib=* -m64 -march=* -mtune=* -mcpu=* -mavx* -mno-avx* -msse* -mfma -mf16c -mbmi* -munsafe-fp-atomics -mcumode \
    -fPIC -fPIE -fpic -fpie -fno-pic -fno-pie -fno-plt -fvisibility* -f*color-diagnostics -fdiagnostics-* -flto* \
    -fno-lto -f*omit-frame-pointer -f*strict-aliasing -ffunction-sections -fdata-sections -f*stack-* -fcf-protection* \
    -fexceptions -frtti -f*unwind-tables -f*-prefix-map=* -fmessage-length=* -f*unroll-loops -f*vectorize -f*inline* \
    -f*math-errno -f*trapping-math -f*finite-math-only -fno-fast-math -ffp-contract=* -f*-flush-denormals-to-zero \
    -f*-approx-transcendentals -fno-gpu-rdc -fno-common -fno-semantic-interposition -ferror-limit=* -fuse-ld=* \
    -fno-pch-timestamp -fpermissive --coverage --cuda-device-only --offload-device-only --cuda-compile-host-device \
    --cuda-noopt-device-debug --*cuda-include-ptx=* --no-cuda-version-check --offload-compress --offload-new-driver \
    --hip-link -nogpulib -nocudalib --target=x86_64* --target=aarch64* -V -G --target-env*";

pub fn read(reading: &mut Reading<'_>, arguments: &[String]) -> Result<(), String> {
    read_nested(reading, arguments, 0)
}

fn read_nested(reading: &mut Reading<'_>, arguments: &[String], depth: usize) -> Result<(), String> {
    let mut result = Ok(());
    let mut words = arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if let Some(file) = word.strip_prefix('@') {
            let inner = reading.option_file(file, depth).and_then(|inner| read_nested(reading, &inner, depth + 1));
            // What follows may yet show that the entry is of another language.
            result = result.and(inner);
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            result = result.and(read_nested(reading, &list.split(',').map(str::to_owned).collect::<Vec<_>>(), depth));
        } else if let Some((name, meaning, joined)) = with_value(word) {
            let value = joined.or_else(|| words.next()).unwrap_or_default();
            if let Meaning::Forward = meaning {
                // The compiler proper links nothing, so to it `-load` does not name a library.
                if value.starts_with("-l") {
                    reading.written.push(value.to_owned());
                    switch(reading, value);
                    continue;
                }
                // A forwarded option's own value is forwarded in the same way.
                let mut inner = vec![value.to_owned()];
                if with_value(value).is_some_and(|(.., joined)| joined.is_none()) && words.next_if_eq(&name).is_some() {
                    inner.extend(words.next().map(str::to_owned));
                }
                result = result.and(read_nested(reading, &inner, depth));
                continue;
            }
            if !matches!(meaning, Meaning::Output) {
                reading.written.push(if joined.is_some() { word.to_owned() } else { format!("{word} {value}") });
            }
            apply(reading, meaning, value);
        } else if word.starts_with('-') {
            reading.written.push(word.to_owned());
            switch(reading, word);
        }
    }
    result
}

/// The option's name and meaning, and the value that is joined to it.
fn with_value(word: &str) -> Option<(&'static str, Meaning, Option<&str>)> {
    let mut names = WITH_VALUE.iter().flat_map(|(names, meaning)| names.split(' ').map(|name| (name, *meaning)));
    names.find_map(|(name, meaning)| match word.strip_prefix(name)? {
        "" => Some((name, meaning, None)),
        rest if name.starts_with("--") => Some((name, meaning, Some(rest.strip_prefix('=')?))),
        rest => Some((name, meaning, Some(rest))),
    })
}

const HOST_LANGUAGES: &str = "c c++* *-header *cpp-output assembler* objective-* f77* f95*";

fn apply(reading: &mut Reading<'_>, meaning: Meaning, value: &str) {
    match meaning {
        Meaning::Macro(option) => reading.pass(option, value),
        Meaning::Directory(option) => reading.pass_directory(option, value),
        Meaning::Header(option) => reading.pass_header(option, value),
        Meaning::Standard => reading.pass("-std=", value),
        Meaning::Language if value == "none" => {}
        Meaning::Language => {
            let languages = [
                ("cuda", Language::Cuda),
                ("cu", Language::Cuda),
                ("hip", Language::Hip),
                ("cl", Language::OpenCl),
                ("clcpp", Language::OpenClCpp),
            ];
            reading.build.language = languages.into_iter().find(|(name, _)| *name == value).map(|it| it.1);
            reading.is_for_host = is_listed(HOST_LANGUAGES, value);
            if reading.build.language.is_none() && !reading.is_for_host {
                reading.not_understood.push(format!("-x {value}"));
            }
        }
        Meaning::AddArchitectures if value == "native" => reading.not_understood.push("--offload-arch=native".into()),
        Meaning::AddArchitectures => reading.build.architectures.extend(value.split(',').map(str::to_owned)),
        Meaning::RemoveArchitectures => {
            reading.build.architectures.retain(|name| value != "all" && !value.split(',').any(|it| it == name));
        }
        Meaning::Forward | Meaning::Output | Meaning::Inert => {}
    }
}

fn switch(reading: &mut Reading<'_>, word: &str) {
    if is_listed("--cuda-host-only --offload-host-only", word) {
        reading.is_for_host = true;
    } else if is_listed(PASSED, word) {
        reading.pass(word, "");
    } else if let Some((_, definition)) = DEFINING.iter().find(|(names, _)| is_listed(names, word)) {
        reading.pass("-D", definition);
    } else if !is_listed(INERT, word) {
        reading.not_understood.push(word.to_owned());
    }
}

/// A `*` in a name of the list matches anything.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|name| glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(word)))
}

/// Takes the options that name architectures out of the user's arguments for the compiler, and gives the names.
pub fn take_architectures(arguments: &mut Vec<String>) -> Vec<String> {
    let mut architectures = Vec::new();
    arguments.retain(|argument| {
        let options = ["--offload-arch=", "--cuda-gpu-arch=", "--amdgpu-target=", "-arch=", "--gpu-architecture="];
        let names = options.iter().find_map(|option| argument.strip_prefix(option));
        architectures.extend(names.iter().flat_map(|names| names.split(',')).map(|it| it.replace("compute_", "sm_")));
        names.is_none()
    });
    architectures
}
