//! Kernels of the examples and file tests that are proved free of races, and small changes that may break them.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use itertools::Itertools;

use super::trial::{Case, Topic, Way, budget, is_proved};
use crate::{front, model};

/// Those that need no compiler.
const EXTENSIONS: [&str; 7] = ["rad", "ll", "ptx", "mlir", "spvasm", "ttir", "wgsl"];
const MOST_LINES: usize = 120;
/// The first under which a kernel is proved is the one for its mutants.
const SETTINGS: [&str; 4] = ["", "launch block = 8", "launch block = 8, grid = 1", "launch grid = 1"];

/// What is replaced, and by what.
const CHANGES: [(&str, &str); 20] = [
    ("barrier block", "barrier warp"),
    ("barrier block", "barrier block.shared"),
    ("barrier block", "barrier block.global"),
    ("barrier block", "if tid.x < 2 { barrier block } //"),
    ("] = ", " + 1] = "),
    ("] = ", " / 2] = "),
    ("]", " + 1]"),
    ("]", " - 1]"),
    (" < ", " <= "),
    (" <u ", " <=u "),
    (" == ", " <= "),
    (" == ", " != "),
    (" > ", " >= "),
    (" + ", " - "),
    (" * ", " + "),
    (" << ", " >> "),
    (" && ", " || "),
    ("tid.x", "(tid.x / 2)"),
    ("tid.x", "(tid.x & 3)"),
    ("bid.x", "(bid.x / 2)"),
];

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.map(|entry| entry.unwrap().path()).sorted().flat_map(files_under).collect(),
        Err(_) => vec![path],
    }
}

fn models_in(path: &Path) -> Vec<String> {
    let entries =
        front::read(path, &fs::read(path).unwrap(), &Default::default(), &Default::default()).unwrap_or_default();
    entries.iter().filter_map(|entry| Some(model::print(&model::lower((entry.translate)().ok()?)))).collect()
}

pub fn proved_kernels() -> Vec<Case> {
    let files = ["examples", "tests/files"].into_iter().flat_map(|root| files_under(root.into()));
    let readable = files.filter(|path| path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known)));
    let is_worth_it = |model: &String| model.lines().count() <= MOST_LINES && model.contains("] = ");
    let is_safe = |case: &Case| {
        case.subject()
            .is_some_and(|it| is_proved(it.engine().unwrap(), &it.standard("race"), Way::Algebra, budget(false)))
    };
    let proved = readable.flat_map(|path| models_in(&path)).filter(is_worth_it).filter_map(|model| {
        let case = |settings: &str| Case {
            model: model.clone(),
            settings: settings.into(),
            seed: 0,
            topic: Topic::Faults,
            claims: 1,
            is_favoured: false,
        };
        SETTINGS.into_iter().map(case).find(is_safe)
    });
    proved.collect()
}

pub fn mutant(originals: &[Case], seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let original = &originals[rng.usize(..originals.len())];
    let (head, body) = original.model.split_once('\n').expect("a model has a body");
    let is_ordering = |line: &&str| ["barrier", "fence", "wait"].iter().any(|word| line.trim_start().starts_with(word));
    let deletions = body.lines().filter(is_ordering).map(|line| (line, ""));
    let changes = CHANGES.into_iter().filter(|(old, _)| body.contains(old)).chain(deletions).collect_vec();
    let (old, new) = changes[rng.usize(..changes.len())];
    let (at, _) = rng.choice(body.match_indices(old).collect_vec()).expect("the body holds it");
    Case { model: format!("{head}\n{}{new}{}", &body[..at], &body[at + old.len()..]), seed, ..original.clone() }
}
