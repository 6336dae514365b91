//! Writes statements for a query file that may lie elsewhere, and that is run without the flags of this run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use pathdiff::diff_paths;

use crate::Options;
use crate::query::syntax::{self, Constraint, Open, QueryStatement, Source, StatementKind, string_literal};
use crate::question::quote;
use crate::report::escape;

pub struct QueryFileWriter<'a> {
    pub options: &'a Options,
    /// Where the query file goes.
    pub file: &'a Path,
}

impl QueryFileWriter<'_> {
    /// The text as it was typed, but for its `open`, `import`, `contents` and bare `check` statements.
    pub fn transplant(&self, source: &Arc<Source>) -> String {
        let mut text = source.text.clone();
        let mut edits = Vec::new();
        self.collect_edits(&syntax::parse(source).0, &mut edits);
        edits.into_iter().rev().for_each(|(range, statement)| text.replace_range(range, &statement));
        text
    }

    fn collect_edits(&self, statements: &[QueryStatement], edits: &mut Vec<(std::ops::Range<usize>, String)>) {
        for QueryStatement { kind, span, body } in statements {
            let edit = match kind {
                StatementKind::Open(open) => Some(self.open(&open.path.path(), Some(open))),
                StatementKind::Import(name) => Some(format!("import {}", self.path(&name.path()))),
                StatementKind::Constrain(all) if let [only @ Constraint::Contents(..)] = &all[..] => {
                    Some(self.setting(only))
                }
                _ => (span.raw() == "check").then(|| self.check()),
            };
            edits.extend(edit.map(|edit| (span.range.clone(), edit)));
            self.collect_edits(body.as_deref().unwrap_or_default(), edits);
        }
    }

    /// An `open`, followed by the flags as settings.
    pub fn open(&self, path: &Path, typed: Option<&Open>) -> String {
        let Options { pattern, compile, settings, .. } = self.options;
        let pattern = typed.and_then(|open| open.pattern.as_ref()).map(|name| &name.text).or(pattern.as_ref());
        let defines = compile.defines.iter().chain(typed.iter().flat_map(|open| &open.defines).map(|name| &name.text));
        let includes = typed.iter().flat_map(|open| &open.includes).map(|name| name.path());
        let mut words = vec![format!("open {}", self.path(path))];
        words.extend(pattern.map(|pattern| format!("kernel {}", string_literal(pattern))));
        words.extend(defines.map(|define| format!("define {}", string_literal(define))));
        words.extend(compile.includes.iter().cloned().chain(includes).map(|it| format!("include {}", self.path(&it))));
        [words.join(" ")].into_iter().chain(settings.iter().map(|setting| self.setting(&setting.0))).join("\n")
    }

    fn setting(&self, constraint: &Constraint) -> String {
        match constraint {
            Constraint::Contents(buffer, file) => {
                format!("contents {} = {}", quote(&buffer.text), self.path(&file.path()))
            }
            other => other.to_string(),
        }
    }

    /// A comment that names the flags which the file needs, if there are any.
    pub fn reminder(&self) -> String {
        let flags = Some(self.compiler_flags()).filter(|flags| !flags.is_empty());
        flags.map(|flags| escape::line(&format!("// Run this file with{flags}")) + "\n").unwrap_or_default()
    }

    /// The flags that no statement stands for, each after a space.
    pub fn compiler_flags(&self) -> String {
        let compile = &self.options.compile;
        let compiler = compile.compiler.iter().map(|program| format!("--compiler={}", program.display()));
        let architectures = compile.architectures.iter().map(|name| format!("--offload-arch={name}"));
        let passed = architectures.chain(compile.arguments.iter().cloned()).collect_vec();
        let entries = compile.entries.iter().flat_map(|entry| ["--from-host".to_owned(), format!("--entry={entry}")]);
        let flags = compiler.chain(entries.unique()).chain((!passed.is_empty()).then(|| "--".to_owned())).chain(passed);
        flags.map(|flag| format!(" {}", escape::shell(&flag))).collect()
    }

    pub fn check(&self) -> String {
        match &self.options.only[..] {
            [] if self.options.checks_all => "check all".to_owned(),
            only => format!("check {}", only.iter().map(|name| name.trim()).join(", ")).trim_end().to_owned(),
        }
    }

    fn path(&self, path: &Path) -> String {
        string_literal(&self.relative(path).unwrap_or_else(|| path.to_owned()).to_string_lossy())
    }

    /// `None` where the path serves as it is.
    fn relative(&self, path: &Path) -> Option<PathBuf> {
        let directory = self.file.parent().filter(|parent| *parent != "" && path.is_relative())?;
        diff_paths(path.canonicalize().ok()?, directory.canonicalize().ok()?).filter(|it| it != "").or(Some(".".into()))
    }
}
