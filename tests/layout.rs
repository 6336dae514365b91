//! Holds the source tree to what `docs/architecture.md` says of it.

use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

/// Each folder of `src/`, and the others that it may import.
const IMPORTS: &[(&str, &str)] = &[
    ("ir", ""),
    ("text", ""),
    ("time", ""),
    ("term", ""),
    ("flow", "ir time"),
    ("target", "ir flow"),
    ("front", "ir text time flow target"),
    ("model", "ir time flow"),
    ("solve", "time term"),
    ("summary", "ir time term model solve"),
    ("replay", "ir time model"),
    ("engine", "ir text time term model solve summary replay"),
    ("query", "ir text time front model engine"),
    ("report", "ir text model engine query"),
    ("cli", "ir text time target front model engine query report"),
];

fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let rust = paths.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    rust.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The folders that a file names after `crate::`, outside its tests.
fn imported(text: &str) -> Vec<&str> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let named = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    named.map(|path| path.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap()).collect()
}

#[test]
fn imports_run_one_way() {
    for (rank, (folder, allowed)) in IMPORTS.iter().enumerate() {
        let allowed: Vec<_> = allowed.split_whitespace().collect();
        assert!(allowed.iter().all(|name| IMPORTS[..rank].iter().any(|(earlier, _)| earlier == name)));
        for (path, text) in sources(&format!("src/{folder}")) {
            let is_test = path.with_extension("").iter().any(|part| part == "tests" || part == "fuzz");
            for other in imported(&text).into_iter().filter(|other| other != folder && !is_test) {
                assert!(allowed.contains(&other), "{} imports `{other}`", path.display());
            }
        }
    }
}

#[test]
fn every_folder_has_its_place() {
    let manual = fs::read_to_string("docs/architecture.md").unwrap();
    for entry in fs::read_dir("src").unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let name = entry.file_name().into_string().unwrap();
        assert!(IMPORTS.iter().any(|(folder, _)| *folder == name), "`{name}` is not in IMPORTS");
        assert!(manual.contains(&format!("\n| `{name}` |")), "`{name}` is not in docs/architecture.md");
    }
}

#[test]
fn every_file_says_what_it_does() {
    for (path, text) in ["src", "tests"].into_iter().flat_map(sources) {
        assert!(text.starts_with("//! "), "{} has no header", path.display());
    }
}
