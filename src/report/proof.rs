//! The files with which another solver can check each `proved`.

use std::path::PathBuf;

use serde_json::json;

use super::{escape, json};
use crate::session::{Outcome, Verdict};

/// Paths inside the proof's directory, with their contents: a folder for each outcome, and `index.json`.
pub fn proof_files(outcomes: &[Outcome]) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    let mut index = Vec::new();
    let proofs = outcomes.iter().filter_map(|outcome| Some((outcome, outcome.proof.as_ref()?)));
    for ((outcome, proof), number) in proofs.zip(1..) {
        let folder = format!("{number:03}-{}", escape::file_name(&outcome.kernel));
        let mut add = |name: &str, contents: String| {
            let path = format!("{folder}/{name}");
            files.push((PathBuf::from(&path), contents));
            path
        };
        let model = add("model.rad", proof.model.clone());
        add("assumptions.txt", outcome.assumptions.iter().map(|line| escape::line(line) + "\n").collect());
        let obligations = proof.obligations.iter().zip(1..).map(|(it, number)| {
            let name = format!("{}-{number:04}.smt2", escape::file_name(&it.property));
            let file = add(&name, format!("; {}\n{}", escape::line(&it.shows), it.script));
            json!({"file": file, "property": it.property, "shows": it.shows})
        });
        let mut proved: Vec<_> =
            outcome.checks().iter().filter(|it| it.verdict == Verdict::Proved).map(|it| &it.property).collect();
        if outcome.checks().is_empty() && outcome.verdict() == Some(Verdict::Proved) {
            proved.push(&outcome.origin.text);
        }
        index.push(json!({
            "kernel": outcome.kernel, "file": *outcome.file, "model": model, "assumptions": outcome.assumptions,
            "proved": proved, "obligations": obligations.collect::<Vec<_>>(),
        }));
    }
    files.push(("index.json".into(), json::print(&json!({"version": 1, "proofs": index}))));
    files
}
