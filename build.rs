//! Finds a Z3 that is new enough, and tells the binary where to load it from.
//!
//! In order: the directory in `RADDLE_Z3_DIR`, the system's Z3, and the Z3 team's `z3-solver` package,
//! which pip fetches once into a per-user cache. A binary from the wheel loads the wheel's copy instead.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const PINNED: &str = "5.5.0.0";
/// Older releases cannot settle the products that index arithmetic is made of.
const OLDEST_SYSTEM: &str = "4.15";
const LIBRARY: &str = if cfg!(target_os = "macos") { "libz3.dylib" } else { "libz3.so" };
/// Where the wheel installs its Z3, under the prefix. `pip install --target` would drop anything under `lib`.
const BUNDLED: &str = "libexec/raddle";

fn main() -> ExitCode {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=RADDLE_Z3_DIR");
    // Documentation builds link nothing and have no network.
    if env::var_os("DOCS_RS").is_some() {
        say_where(Path::new(""), LIBRARY);
        return ExitCode::SUCCESS;
    }
    match find_z3().and_then(|directory| link(&directory)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("raddle needs Z3 {OLDEST_SYSTEM} or later, but {cause}.\nDo one of these, and build again:");
            eprintln!("  - install Python's pip, so that the build can fetch z3-solver {PINNED}");
            eprintln!("  - install Z3 where pkg-config finds it");
            eprintln!("  - set RADDLE_Z3_DIR to a directory that holds {LIBRARY}");
            ExitCode::FAILURE
        }
    }
}

fn find_z3() -> Result<PathBuf, String> {
    match env::var_os("RADDLE_Z3_DIR") {
        Some(directory) => fs::canonicalize(&directory)
            .ok()
            .filter(|directory| directory.join(LIBRARY).exists())
            .ok_or_else(|| format!("RADDLE_Z3_DIR ({}) holds no {LIBRARY}", directory.display())),
        None => system_z3().map_or_else(cached_z3, Ok),
    }
}

fn system_z3() -> Option<PathBuf> {
    let recent = format!("z3 >= {OLDEST_SYSTEM}");
    let output = Command::new("pkg-config").args(["--variable=libdir", &recent]).output().ok()?;
    let directory = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim());
    (output.status.success() && directory.join(LIBRARY).exists()).then_some(directory)
}

fn cached_z3() -> Result<PathBuf, String> {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .ok_or("there is no home directory to cache it in")?
        .join("raddle");
    let package = cache.join(format!("z3-solver-{PINNED}-{}", env::consts::ARCH));
    let directory = package.join("z3").join("lib");
    if !directory.join(LIBRARY).exists() {
        // Renaming a finished download keeps parallel and interrupted builds from seeing half of one.
        let partial = cache.join(format!("partial-{}", std::process::id()));
        let fetched = pip_install(&partial);
        if fetched.is_ok() && !directory.join(LIBRARY).exists() {
            let _ = fs::remove_dir_all(&package);
            let _ = fs::rename(&partial, &package);
        }
        let _ = fs::remove_dir_all(&partial);
        fetched?;
    }
    let found = directory.join(LIBRARY).exists();
    found.then_some(directory).ok_or_else(|| format!("{LIBRARY} could not be placed under {}", package.display()))
}

fn pip_install(target: &Path) -> Result<(), String> {
    let mut cause = String::from("pip was not found");
    for pip in [&["python3", "-m", "pip"][..], &["pip3"], &["pip"]] {
        let mut command = Command::new(pip[0]);
        command.args(&pip[1..]).args(["install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"]);
        match command.arg("--target").arg(target).arg(format!("z3-solver=={PINNED}")).output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => cause = format!("pip failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
            Err(_) => {}
        }
    }
    Err(cause)
}

fn link(directory: &Path) -> Result<(), String> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo set no OUT_DIR")?);
    let (library, loaded) = (directory.join(LIBRARY), loaded_name(directory));
    // `pyproject.toml` takes this folder into the wheel, and installers unpack it beside `bin`.
    let wheel = out.join(format!("raddle-{}.data/data/{BUNDLED}", env!("CARGO_PKG_VERSION")));
    let _ = fs::remove_dir_all(&wheel);
    fs::create_dir_all(&wheel).map_err(|error| format!("{} could not be made: {error}", wheel.display()))?;
    // A test links to Z3. `OUT_DIR` is searched before the system's directories, which may hold an older one.
    for alias in [out.join(LIBRARY), out.join(&loaded), wheel.join(&loaded)] {
        let _ = fs::remove_file(&alias);
        std::os::unix::fs::symlink(&library, &alias).map_err(|error| format!("linking to it failed: {error}"))?;
    }
    println!("cargo:rerun-if-changed={}", library.display());
    println!("cargo:rustc-link-search=native={}", out.display());
    say_where(directory, &loaded);
    Ok(())
}

/// For `solve/smt/library.rs`.
fn say_where(directory: &Path, name: &str) {
    println!("cargo:rustc-env=RADDLE_Z3_NAME={name}");
    println!("cargo:rustc-env=RADDLE_Z3_FOUND_IN={}", directory.display());
    println!("cargo:rustc-env=RADDLE_Z3_BUNDLED_IN={BUNDLED}");
}

/// The name that the loader asks for. By convention it is the shortest with a version, such as `libz3.so.5.5`.
fn loaded_name(directory: &Path) -> String {
    let names = fs::read_dir(directory).into_iter().flatten().flatten().flat_map(|it| it.file_name().into_string());
    names.filter(|name| name.starts_with("libz3.so.")).min_by_key(String::len).unwrap_or_else(|| LIBRARY.into())
}
