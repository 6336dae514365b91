//! The command as users meet it: each test runs the binary in a directory of its own.

mod accesses;
mod calls;
mod check;
mod conditions;
mod facts;
mod fuzz;
mod honesty;
mod inputs;
mod load;
mod queries;
mod questions;
mod repl;
mod reports;
mod summaries;
mod terminal;
mod writes;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

const RADDLE: &str = env!("CARGO_BIN_EXE_raddle");

/// Two kernels: `fill` is safe, and `smear` races.
const PAIR: &str = "\
kernel fill(out: global i32[], n: i32) {
  let i = bid.x * block.x + tid.x
  if i < n { out[i] = 1 }
}
kernel smear(out: global i32[], step: i32) {
  out[tid.x * step] = tid.x
}
";

/// Holds `shift.rad`, `reduce.rad` and `pair.rad`.
struct Project(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    out: String,
    errors: String,
}

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("shift.rad", include_str!("../../examples/models/shift.rad"));
        project.write("reduce.rad", include_str!("../../examples/models/reduce.rad"));
        project.write("pair.rad", PAIR);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(RADDLE);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0).env("XDG_STATE_HOME", self.path("state"));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.feed(arguments, "")
    }

    fn feed(&self, arguments: &str, input: impl Into<Vec<u8>>) -> Run {
        Run::of(self.command(arguments), input)
    }

    /// The JSON of each query's outcome.
    fn ask(&self, statements: &str) -> Vec<Value> {
        self.feed("run - --format json", statements).json()["queries"].as_array().unwrap().clone()
    }

    fn answers(&self, statements: &str) -> Vec<String> {
        let word = |query: &Value| match (query["answer"].as_str().unwrap(), &query["value"]) {
            ("exact", value) => format!("exact {value}"),
            (word, _) => word.to_owned(),
        };
        self.ask(statements).iter().map(word).collect()
    }
}

impl Run {
    fn of(command: std::process::Command, input: impl Into<Vec<u8>>) -> Self {
        let output = Command::from_std(command).write_stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().expect("no signal ends it"),
            out: text(output.stdout),
            errors: text(output.stderr),
        }
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }

    #[track_caller]
    fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.errors);
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.out.contains(text), "no `{text}` in\n{}{}", self.out, self.errors);
        self
    }

    #[track_caller]
    fn complains(&self, text: &str) -> &Self {
        assert!(self.errors.contains(text), "no `{text}` in\n{}{}", self.out, self.errors);
        self
    }

    /// Bad input ends with status 2 and no report.
    #[track_caller]
    fn is_refused(&self, text: &str) -> &Self {
        assert_eq!(self.out, "");
        self.exits(2).complains(text)
    }
}
