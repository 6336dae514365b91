//! Holds the source tree to what `docs/architecture.md` says of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Each folder of `src/`, and the others that it may import.
const IMPORTS: &[(&str, &str)] = &[
    ("ir", ""),
    ("text", ""),
    ("budget", ""),
    ("term", "ir budget"),
    ("flow", "ir budget"),
    ("intrinsics", "ir flow"),
    ("front", "ir text budget flow intrinsics"),
    ("model", "ir budget flow"),
    ("analysis", "ir model"),
    ("solve", "budget term"),
    ("question", "ir term model"),
    ("launch", "ir text budget term model analysis solve question"),
    ("summary", "ir budget term model analysis solve question launch"),
    ("replay", "ir budget term model analysis question launch"),
    ("host", "ir budget term model analysis solve question launch summary replay"),
    ("pipeline", "ir term model analysis solve launch summary replay"),
    ("engine", "ir budget term model analysis solve question launch summary replay host pipeline"),
    ("advice", "ir budget term model solve question launch summary replay host engine"),
    ("query", "ir text model question"),
    ("session", "ir text budget front model analysis solve question launch summary replay host engine advice query"),
    ("report", "ir text session"),
    // It checks kernels through the public interface alone. These serve the REPL's editing aids and `supported`.
    ("cli", "ir text budget intrinsics front question query session report"),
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

fn is_test(path: &Path) -> bool {
    path.with_extension("").iter().any(|part| part == "tests" || part == "fuzz")
}

fn is_folder(name: &str) -> bool {
    IMPORTS.iter().any(|(folder, _)| *folder == name)
}

#[test]
fn imports_run_one_way() {
    for (rank, (folder, allowed)) in IMPORTS.iter().enumerate() {
        let allowed: Vec<_> = allowed.split_whitespace().collect();
        assert!(allowed.iter().all(|name| IMPORTS[..rank].iter().any(|(earlier, _)| earlier == name)));
        for (path, text) in sources(&format!("src/{folder}")) {
            for other in
                imported(&text).into_iter().filter(|other| other != folder && is_folder(other) && !is_test(&path))
            {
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

/// A reader of a dialect keeps that dialect's own words.
#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::<String, Vec<PathBuf>>::new();
    for (folder, _) in IMPORTS.iter().filter(|(folder, _)| !["front", "intrinsics"].contains(folder)) {
        for (path, text) in sources(&format!("src/{folder}")).into_iter().filter(|(path, _)| !is_test(path)) {
            for line in text.lines().filter(|line| !line.starts_with([' ', '/'])) {
                let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                let mut words = words.filter(|word| !["pub", "super", "crate"].contains(word));
                let name =
                    words.next().filter(|word| ["struct", "enum", "trait", "type"].contains(word)).and(words.next());
                name.inspect(|name| homes.entry(name.to_string()).or_default().push(path.clone()));
            }
        }
    }
    assert!(homes.contains_key("Term"), "the scan finds types");
    homes.retain(|_, paths| paths.len() > 1);
    assert!(homes.is_empty(), "{homes:#?}");
}
