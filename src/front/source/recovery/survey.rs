//! What the user's files hold, as far as recovery needs to know: macros, and the ways to a template kernel.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::lexer::{Piece, Token, pieces, tokens_around};
use super::syntax::Syntax;
use super::{super::Job, contents};

const KERNEL_WORD: &str = "__global__";
/// The other words that put a declaration on the device. Each is a macro for an attribute without the underscores.
const DEVICE_WORDS: [&str; 4] = ["__device__", "__constant__", "__shared__", "__managed__"];

/// For each name, the words in its definitions.
type Definitions = BTreeMap<String, BTreeSet<String>>;

pub struct Survey {
    /// Each file's path without any `./`, and its text.
    files: Vec<(PathBuf, Vec<u8>)>,
    macros: Definitions,
    tested: BTreeSet<String>,
    guards: BTreeSet<String>,
    instantiators: OnceCell<BTreeSet<String>>,
}

/// Where the qualifiers of a declaration put it.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    Both,
    Device,
}

impl Survey {
    pub fn of(job: &Job<'_>, user_files: &[PathBuf]) -> Self {
        let names = user_files.iter().map(|path| path.to_string_lossy().into_owned()).chain([job.name.clone()]);
        let files =
            names.unique_by(|name| plain(name)).filter_map(|name| Some((plain(&name), contents(job, &name)?.1)));
        let mut survey = Self::of_texts(files.collect());
        for define in job.options.values_of("-D") {
            survey.add_directives(format!("#define {}", define.replacen('=', " ", 1)).as_bytes());
        }
        survey
    }

    pub(super) fn of_texts(files: Vec<(PathBuf, Vec<u8>)>) -> Self {
        let (macros, tested, guards, instantiators) = Default::default();
        let mut survey = Self { files: Vec::new(), macros, tested, guards, instantiators };
        files.iter().for_each(|(_, text)| survey.add_directives(text));
        Self { files, ..survey }
    }

    fn add_directives(&mut self, text: &[u8]) {
        let mut unless = None;
        for piece in pieces(text) {
            let Piece::Directive(tokens) = piece else { continue };
            let mut names = words(tokens.get(1..).unwrap_or_default()).filter(|word| word != "defined");
            match tokens.first().map_or("", |token| token.text) {
                "define" => {
                    let Some(name) = names.next() else { continue };
                    self.guards.extend(unless.take().filter(|guard| *guard == name && tokens.len() == 2));
                    self.macros.entry(name).or_default().extend(names);
                }
                "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" => {
                    let names = names.collect_vec();
                    unless = names.first().cloned();
                    // The words in `__has_include(<a/b.h>)` are no macros.
                    self.tested.extend(names.into_iter().take_while(|name| !name.starts_with("__has_")));
                }
                _ => {}
            }
        }
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.files.iter().any(|(path, _)| *path == plain(name))
    }

    /// The macros that are tested, and that a header of the project could define.
    pub fn open_macros(&self) -> impl Iterator<Item = &String> {
        let is_foreign = |name: &str| name.starts_with('_') || ["WIN32", "WIN64", "true", "false"].contains(&name);
        self.tested.difference(&self.guards).filter(move |name| !is_foreign(name))
    }

    pub fn into_tested_macros(self) -> BTreeSet<String> {
        self.tested
    }

    pub fn side(&self, tokens: &[Token<'_>]) -> Side {
        let all = self.expanded(words(tokens));
        let is_attribute = all.contains("__attribute__");
        let has = |word: &str| all.contains(word) || is_attribute && all.contains(word.trim_matches('_'));
        match DEVICE_WORDS.into_iter().any(has) {
            _ if has(KERNEL_WORD) => Side::Device,
            true if has("__host__") => Side::Both,
            true => Side::Device,
            false => Side::Host,
        }
    }

    /// Whether host code that names this may be what instantiates a template kernel.
    pub fn instantiates(&self, name: &str) -> bool {
        let instantiators = self.instantiators.get_or_init(|| self.find_instantiators());
        !self.expanded([name.to_owned()]).is_disjoint(instantiators)
    }

    /// The template kernels, and the templates that lead to one.
    fn find_instantiators(&self) -> BTreeSet<String> {
        let mut templates = Definitions::new();
        let syntaxes = self.files.iter().flat_map(|(_, text)| Syntax::new(tokens_around(text, 0)));
        for syntax in syntaxes {
            for (name, tokens) in declared_templates(&syntax) {
                templates.entry(name.to_owned()).or_default().extend(self.expanded(words(tokens)));
            }
        }
        let mut found: BTreeSet<String> = BTreeSet::from([KERNEL_WORD.to_owned()]);
        loop {
            let leading = templates.extract_if(.., |_, body| !body.is_disjoint(&found)).map(|it| it.0).collect_vec();
            if leading.is_empty() {
                return found;
            }
            found.extend(leading);
        }
    }

    /// With all the words that they could expand to.
    fn expanded(&self, words: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let mut pending = words.into_iter().collect_vec();
        let mut all = BTreeSet::new();
        while let Some(word) = pending.pop() {
            if !all.contains(&word) {
                pending.extend(self.macros.get(&word).into_iter().flatten().cloned());
                all.insert(word);
            }
        }
        all
    }
}

/// Each template, by every name in its head that could be its own.
fn declared_templates<'s, 'a>(syntax: &'s Syntax<'a>) -> Vec<(&'a str, &'s [Token<'a>])> {
    let mut templates = Vec::new();
    for keyword in syntax.tokens.iter().positions(|token| token.text == "template") {
        let Some(start) = syntax.after_angles(keyword + 1) else { continue };
        let end = syntax.end_of_declaration(keyword, syntax.tokens.len()).max(start);
        let head = syntax.outermost(start..end).take_while(|&index| syntax.text(index) != "{");
        let is_name = |&index: &usize| {
            let is_class = ["struct", "class"].contains(&syntax.text(index - 1));
            syntax.tokens[index].is_word() && (is_class || syntax.text(index + 1) == "(")
        };
        templates.extend(head.filter(is_name).map(|index| (syntax.text(index), &syntax.tokens[start..end])));
    }
    templates
}

fn words(tokens: &[Token<'_>]) -> impl Iterator<Item = String> {
    tokens.iter().filter(|token| token.is_word()).map(|token| token.text.to_owned())
}

fn plain(name: &str) -> PathBuf {
    Path::new(name).components().filter(|part| *part != std::path::Component::CurDir).collect()
}
