//! Runs `raddle check` on each file under `tests/files`, and compares with what its comments expect.
//!
//! ```text
//! ; flags: --block 64 --grid 1
//! ; expect: race=refuted@7,9 bounds=proved
//! ; flags: --block 0
//! ; expect: error=block
//! ```
//!
//! Each `flags` line begins a case. A `refuted` must say on which lines the events of one witness lie.
//! `error=WORD` expects exit status 2 and that word in the message; `warning=WORD`
//! and `reason=WORD` expect it in a warning or in the reason for an `unknown`. `assuming=WORD` and `not_assuming=WORD`
//! look among the assumptions. The verdicts must also be those of the model that `raddle lower` prints. Headers are
//! passed over.

mod common;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use itertools::Itertools;
use libtest_mimic::Failed;
use serde_json::Value;

const VERDICTS_BY_WEIGHT: [&str; 3] = ["refuted", "unknown", "proved"];

#[derive(Default)]
struct Case {
    flags: Vec<String>,
    expectations: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lines {
    Checked,
    /// A printed model has lines of its own.
    Moved,
}

fn main() {
    let root = Path::new("tests/files");
    let inputs = common::files_under(root).into_iter().filter(|path| path.extension().is_none_or(|it| it != "h"));
    let trials = inputs.map(|path| {
        let name = path.strip_prefix(root).unwrap().display().to_string();
        common::trial(name.clone(), &name, move || {
            cases(&String::from_utf8_lossy(&fs::read(&path)?))?.iter().try_for_each(|case| case.run(&path))
        })
    });
    common::run(trials.collect())
}

fn cases(text: &str) -> Result<Vec<Case>, Failed> {
    let mut cases = vec![Case::default()];
    for comment in text.lines().filter(|line| line.trim_start().starts_with([';', '/', '#'])) {
        let comment = comment.trim_start_matches([';', '/', '#', ' ']);
        if let Some(flags) = comment.strip_prefix("flags:") {
            cases.push(Case { flags: shlex::split(flags).ok_or("the flags cannot be split")?, ..Case::default() });
        }
        for word in comment.strip_prefix("expect:").unwrap_or_default().split_whitespace() {
            let (key, value) = word.split_once('=').ok_or("an expectation is KEY=VALUE")?;
            cases.last_mut().unwrap().expectations.push((key.to_owned(), value.to_owned()));
        }
    }
    if cases.len() > 1 && cases[0].expectations.is_empty() {
        cases.remove(0);
    }
    if cases.iter().any(|case| case.expectations.is_empty()) {
        return Err("a case expects nothing".into());
    }
    Ok(cases)
}

impl Case {
    fn run(&self, path: &Path) -> Result<(), Failed> {
        let report = self.check(path, Lines::Checked)?;
        // A printed model has no host.
        if report.is_none() || self.flags.iter().any(|flag| flag == "--from-host") {
            return Ok(());
        }
        let model = tempfile::Builder::new().suffix(".rad").tempfile()?;
        fs::write(&model, self.raddle(&["lower"], path)?.stdout)?;
        self.check(model.path(), Lines::Moved)
            .map_err(|failure| format!("through its model: {}", failure.message().unwrap_or("")))?;
        Ok(())
    }

    /// In the file's own directory, so that its flags can name what lies beside it.
    fn raddle(&self, command: &[&str], path: &Path) -> Result<Output, Failed> {
        let mut raddle = Command::new(common::RADDLE);
        raddle.current_dir(path.parent().unwrap()).args(command).arg(path.file_name().unwrap()).args(&self.flags);
        Ok(raddle.env("RADDLE_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")).output()?)
    }

    /// Gives the report, unless an error was expected.
    fn check(&self, path: &Path, lines: Lines) -> Result<Option<Value>, Failed> {
        let keys = self.expectations.iter().map(|(key, _)| key.as_str());
        let properties: Vec<_> =
            keys.filter(|key| !["error", "warning", "reason", "assuming", "not_assuming"].contains(key)).collect();
        let only = format!("--only={}", properties.join(","));
        let command = ["check", "--format=json", "--no-safe-if", "--timeout=120", &only];
        let output = self.raddle(&command[..command.len() - usize::from(properties.is_empty())], path)?;
        let errors = String::from_utf8_lossy(&output.stderr).replace(&*path.file_name().unwrap().to_string_lossy(), "");
        let report = serde_json::from_slice::<Value>(&output.stdout).ok();
        let kernels = || report.iter().flat_map(|report| report["kernels"].as_array().unwrap());
        let checks = || kernels().flat_map(|kernel| kernel["checks"].as_array().unwrap());
        for (key, wanted) in &self.expectations {
            let says = |text: String| text.to_lowercase().contains(&wanted.to_lowercase());
            let has = |verdict: &&str| checks().any(|check| check["property"] == **key && check["verdict"] == *verdict);
            let is_met = match key.as_str() {
                "error" => output.status.code() == Some(2) && says(errors.clone()),
                "warning" => kernels().any(|kernel| says(kernel["warnings"].to_string())),
                "assuming" => kernels().any(|kernel| says(kernel["assumptions"].to_string())),
                "not_assuming" => {
                    kernels().next().is_some() && !kernels().any(|kernel| says(kernel["assumptions"].to_string()))
                }
                "reason" => checks().any(|check| says(check["reason"].to_string())),
                _ => {
                    let (verdict, at) = wanted.split_once('@').unwrap_or((wanted, ""));
                    let mut faults = checks().filter(|check| check["property"] == **key).flat_map(fault_lines);
                    errors.is_empty()
                        && VERDICTS_BY_WEIGHT.into_iter().find(has) == Some(verdict)
                        && (verdict != "refuted" || lines == Lines::Moved || faults.any(|lines| lines == at))
                }
            };
            if !is_met {
                let summary = |check: &Value| {
                    format!("{} {} {} {:?}\n", check["property"], check["verdict"], check["reason"], fault_lines(check))
                };
                let got: String = checks().map(summary).collect();
                return Err(format!("with {:?}, expected {key}={wanted}, but got\n{got}{errors}", self.flags).into());
            }
        }
        Ok(report)
    }
}

/// For each witness, the lines of its events, as in `7,9`.
fn fault_lines(check: &Value) -> Vec<String> {
    let lines = |witness: &Value| {
        let events = witness["accesses"].as_array().unwrap().iter();
        events.map(|event| event["line"].as_u64().unwrap()).sorted().dedup().join(",")
    };
    check["witnesses"].as_array().unwrap().iter().map(lines).collect()
}
