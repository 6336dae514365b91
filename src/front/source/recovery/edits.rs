//! Cuts host code that does not compile out of copies of the user's files.
//!
//! `#line` directives keep all other text at its line and column, and give each replacement a file name of its own, so
//! that an error in it leads back to the edit.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use super::lexer::tokens_around;
use super::stand_ins::TYPE;
use super::survey::{Side, Survey};
use super::syntax::{Construct, Kind, Syntax};
use super::{chevrons, contents, shared};
use crate::front::source::diagnostics::{Diagnostic, Position};
use crate::front::source::{Job, headers, line_directive};

/// A `__host__` function of `include/recovery.h`.
const MARKER: &str = "__raddle_host_only()";
const EDIT_FILE: &str = "<edit ";

pub struct Edits<'a> {
    job: &'a Job<'a>,
    all: Vec<Edit>,
    /// The files that need a copy for the sake of their chevrons.
    closed_up: Vec<String>,
}

/// One error's answer.
struct Edit {
    /// Where the error is, in the user's text.
    position: Position,
    cause: Diagnostic,
    /// From the most drastic to the least, which is the one in force.
    cuts: Vec<Cut>,
}

#[derive(Clone, PartialEq)]
struct Cut {
    /// The bytes of each token to blank. Directives between them stay.
    tokens: Vec<Range<usize>>,
    replacement: String,
    /// It drops a name through which a template kernel may be instantiated.
    loses_kernel: bool,
}

impl<'a> Edits<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, all: Vec::new(), closed_up: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty() && self.closed_up.is_empty()
    }

    pub fn has_stand_ins(&self) -> bool {
        self.in_force().any(|(edit, _)| !shared::is_constructed(&edit.cause))
    }

    pub fn causes(&self) -> impl Iterator<Item = Diagnostic> {
        self.all.iter().map(|edit| edit.cause.clone())
    }

    pub fn lost_launches(&self) -> Vec<Position> {
        let lost = self.in_force().filter(|(_, cut)| cut.loses_kernel);
        lost.map(|(edit, _)| edit.position.clone()).unique_by(|it| (it.file.clone(), it.line)).collect()
    }

    /// For an error in a replacement, the error that the replacement answered.
    pub fn cause_of(&self, error: &Diagnostic) -> Option<&Diagnostic> {
        Some(&self.all[self.edit_in(error)?].cause)
    }

    /// The rest of the line from where the error points.
    pub fn following(&self, error: &Diagnostic) -> Option<String> {
        let position = error.position.as_ref()?;
        let (_, text) = contents(self.job, &position.file)?;
        let rest = text[offset_of(&text, position)?..].split(|&byte| byte == b'\n').next()?;
        Some(String::from_utf8_lossy(rest).into_owned())
    }

    /// Whether no cut can answer the error. This only saves rounds: clang has the last word on what is device code.
    pub fn is_in_device_code(&self, error: &Diagnostic, survey: &Survey) -> bool {
        let is_refused =
            ["reference to __host__", "call to __host__ function from"].iter().any(|it| error.text.contains(it));
        if self.edit_in(error).is_some() {
            return is_refused;
        }
        let Some(position) = blame(error, survey) else { return true };
        let is_device = |syntax: &Syntax<'_>, at| {
            let heads = syntax.context(at).heads;
            Some(heads.into_iter().any(|head| survey.side(&syntax.tokens[head]) == Side::Device))
        };
        self.with_syntax(position, is_device).unwrap_or(false)
    }

    /// Whether a file with one of the errors has chevrons with spaces in them, which clang has not yet seen closed up.
    pub fn close_up_chevrons(&mut self, errors: &[Diagnostic]) -> bool {
        let files = errors.iter().filter_map(|error| Some(error.position.as_ref()?.file.clone())).unique();
        let has_spaces =
            |file: &String| contents(self.job, file).is_some_and(|(_, mut text)| chevrons::close_up(&mut text));
        let new = files.filter(|file| !self.closed_up.contains(file) && has_spaces(file)).collect_vec();
        self.closed_up.extend_from_slice(&new);
        !new.is_empty()
    }

    /// Whether the `__shared__` variable that the error is about could be given raw storage.
    pub fn leave_unconstructed(&mut self, error: &Diagnostic) -> bool {
        let Some(position) = &error.position else { return false };
        let cuts = self.with_syntax(position, |syntax, at| {
            let cut = |(tokens, replacement)| Cut::new(syntax, tokens, replacement);
            Some(shared::rewrite(syntax, at)?.into_iter().map(cut).collect_vec())
        });
        for cut in cuts.iter().flatten() {
            let is_at_same_place =
                |edit: &&mut Edit| edit.position.file == position.file && edit.cuts[0].tokens == cut.tokens;
            match self.all.iter_mut().find(is_at_same_place).map(|edit| &mut edit.cuts[0].replacement) {
                // The scopes of several variables can end at one brace.
                Some(known) if !known.contains(cut.replacement.trim_end_matches('}')) => {
                    known.insert_str(0, cut.replacement.trim_end_matches('}'));
                }
                Some(_) => {}
                None => {
                    self.all.push(Edit { position: position.clone(), cause: error.clone(), cuts: vec![cut.clone()] })
                }
            }
        }
        cuts.is_some()
    }

    /// Answers each error with a new cut, or with a more drastic one. Fails with an error that has no answer left.
    pub fn cut_out(&mut self, errors: &[Diagnostic], survey: &Survey) -> Result<(), Diagnostic> {
        let known = self.all.len();
        let mut failed = BTreeMap::new();
        for error in errors {
            if let Some(index) = self.edit_in(error) {
                failed.insert(index, error);
                continue;
            }
            let position = blame(error, survey).ok_or_else(|| error.clone())?;
            let cuts = self.with_syntax(position, |syntax, at| Some(cuts_around(syntax, at, survey)));
            let cuts = cuts.filter(|cuts| !cuts.is_empty()).ok_or_else(|| error.clone())?;
            // A cut can leave an error beside it, as when a new initialiser does not suit its variable.
            let touches = |edit: &Edit| {
                let is_same_line = (&edit.position.file, edit.position.line) == (&position.file, position.line);
                edit.position == *position || is_same_line && edit.cuts.last() == cuts.last()
            };
            match self.all.iter().position(touches) {
                Some(index) if index < known => drop(failed.insert(index, error)),
                Some(_) => {}
                None => self.all.push(Edit { position: position.clone(), cause: error.clone(), cuts }),
            }
        }
        for (index, error) in failed {
            let cuts = &mut self.all[index].cuts;
            if cuts.len() == 1 {
                return Err(error.clone());
            }
            cuts.pop();
        }
        Ok(())
    }

    /// Writes the edited files, and gives the arguments that make clang read them in place of the user's.
    pub fn write(&self) -> std::io::Result<Vec<OsString>> {
        let mut arguments = Vec::new();
        for (number, file) in
            self.all.iter().map(|edit| &edit.position.file).chain(&self.closed_up).unique().enumerate()
        {
            let (path, text) = self.before_cuts(file).ok_or(std::io::ErrorKind::NotFound)?;
            let copy = self.job.scratch.join("edited").join(number.to_string());
            headers::write(&copy, self.edited(file, text))?;
            let pair = [path.as_os_str(), ";".as_ref(), copy.as_os_str()].into_iter().collect();
            arguments.extend(["-Xclang".into(), "-remap-file".into(), "-Xclang".into(), pair]);
        }
        Ok(arguments)
    }

    fn before_cuts(&self, file: &str) -> Option<(PathBuf, Vec<u8>)> {
        let (path, mut text) = contents(self.job, file)?;
        chevrons::close_up(&mut text);
        Some((path, text))
    }

    fn edited(&self, file: &str, mut text: Vec<u8>) -> Vec<u8> {
        let cuts = self.all.iter().enumerate().filter(|(_, edit)| edit.position.file == file);
        let cuts = cuts.filter_map(|(index, edit)| Some((index, edit.cuts.last()?)));
        let cuts = cuts.sorted_by_key(|(_, cut)| (cut.span().start, std::cmp::Reverse(cut.span().end))).collect_vec();
        for range in cuts.iter().flat_map(|(_, cut)| &cut.tokens) {
            text[range.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        let mut edited = line_directive(1, file).into_bytes();
        let mut copied = 0;
        let mut covered = 0;
        for (index, cut) in cuts {
            let Range { start, end } = cut.span();
            // A cut inside another goes with it.
            if start < covered {
                continue;
            }
            let line = 1 + text[..start].iter().filter(|&&byte| byte == b'\n').count();
            let indent = text[..start].iter().rev().take_while(|&&byte| byte != b'\n').count();
            let own = line_directive(1, &format!("{EDIT_FILE}{index}>"));
            let back = line_directive(line, file);
            edited.extend(&text[copied..start]);
            edited.extend(format!("\n{own}{}\n{back}{}", cut.replacement, " ".repeat(indent)).bytes());
            (copied, covered) = (start, end);
        }
        edited.extend(&text[copied..]);
        edited
    }

    fn in_force(&self) -> impl Iterator<Item = (&Edit, &Cut)> {
        self.all.iter().filter_map(|edit| Some((edit, edit.cuts.last()?)))
    }

    /// The edit in whose replacement the error lies, or the instantiation that led to it.
    fn edit_in(&self, error: &Diagnostic) -> Option<usize> {
        let is_of_stand_in = |(_, note): &&(Position, String)| note.contains(TYPE);
        let mut positions =
            error.position.iter().chain(error.instantiations.iter().filter(is_of_stand_in).map(|it| &it.0));
        let index = positions.find_map(|it| it.file.strip_prefix(EDIT_FILE)?.strip_suffix('>')?.parse().ok())?;
        (index < self.all.len()).then_some(index)
    }

    /// Calls `work` with the syntax of a file, and the index of the token at a position in it.
    fn with_syntax<T>(&self, position: &Position, work: impl FnOnce(&Syntax<'_>, usize) -> Option<T>) -> Option<T> {
        let (_, text) = self.before_cuts(&position.file)?;
        let offset = offset_of(&text, position)?;
        let syntax = Syntax::new(tokens_around(&text, offset))?;
        // Clang points just past the last token where it misses a `;`.
        let at = syntax.tokens.iter().rposition(|token| token.range.start <= offset)?;
        (offset <= syntax.tokens[at].range.end).then(|| work(&syntax, at))?
    }
}

impl Cut {
    fn new(syntax: &Syntax<'_>, tokens: Range<usize>, replacement: String) -> Self {
        let tokens = syntax.tokens[tokens].iter().map(|token| token.range.clone()).collect();
        Self { tokens, replacement, loses_kernel: false }
    }

    fn span(&self) -> Range<usize> {
        self.tokens[0].start..self.tokens[self.tokens.len() - 1].end
    }
}

/// The user's code that an error is due to: where a template was given a stand-in, or else the innermost place.
fn blame<'e>(error: &'e Diagnostic, survey: &Survey) -> Option<&'e Position> {
    let with_stand_in = error.instantiations.iter().rev().filter(|(_, note)| note.contains(TYPE)).map(|it| &it.0);
    let innermost = error.position.iter().chain(error.instantiations.iter().map(|it| &it.0));
    with_stand_in.chain(innermost).find(|position| survey.has_file(&position.file))
}

fn offset_of(text: &[u8], position: &Position) -> Option<usize> {
    let before: usize =
        text.split_inclusive(|&byte| byte == b'\n').take(position.line.checked_sub(1)?).map(<[u8]>::len).sum();
    Some(before + position.column.checked_sub(1)?).filter(|&offset| offset <= text.len())
}

/// The cuts that remove the token `at`, from the most drastic to the least.
fn cuts_around(syntax: &Syntax<'_>, at: usize, survey: &Survey) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for Construct { kind, tokens } in syntax.context(at).constructs.into_iter().filter(|it| !it.tokens.is_empty()) {
        let words = &syntax.tokens[tokens.clone()];
        let names = tokens.clone().filter(|&it| syntax.tokens[it].is_word() && survey.instantiates(syntax.text(it)));
        let instances = names.map(|name| instance(syntax, name)).collect_vec();
        let cut =
            |replacement: String, loses_kernel| Cut { loses_kernel, ..Cut::new(syntax, tokens.clone(), replacement) };
        let wrap: fn(&str) -> String = match kind {
            Kind::Declaration | Kind::DataMember => {
                // Code that is shared with the device can use a constant or a specialisation without naming it.
                let may_be_shared = words.iter().any(|it| it.text == "constexpr" || it.text == "operator")
                    || words.iter().map(|it| it.text).take(3).eq(["template", "<", ">"]);
                if survey.side(words) == Side::Host && !may_be_shared {
                    let member = (kind == Kind::DataMember).then(|| format!("{TYPE} __raddle_member_{at};"));
                    cuts.push(cut(member.unwrap_or_default(), !instances.is_empty()));
                }
                continue;
            }
            Kind::Statement => |value| format!("(void){value};"),
            Kind::Initialiser => str::to_owned,
            Kind::Condition | Kind::LaunchConfiguration => |value| format!("(int){value}"),
            Kind::LoopHead => |value| format!("; (int){value};"),
        };
        let more = if kind == Kind::LaunchConfiguration { ", 1" } else { "" };
        cuts.push(cut(wrap(MARKER) + more, !instances.is_empty()));
        let kept = instances.iter().flatten().map(|instance| format!("(void){instance}, ")).join("");
        if !kept.is_empty() {
            cuts.push(cut(wrap(&format!("({kept}{MARKER})")) + more, instances.contains(&None)));
        }
    }
    cuts
}

/// The text of `ns::name<arguments>`, if the token `name` has template arguments. To mention it instantiates it.
fn instance(syntax: &Syntax<'_>, name: usize) -> Option<String> {
    let is_launch = syntax.text(name + 2) == "<";
    let end = syntax.after_angles(name + 1).filter(|_| !is_launch)?;
    let mut start = name;
    while start >= 2 && syntax.text(start - 1) == "::" && syntax.tokens[start - 2].is_word() {
        start -= 2;
    }
    Some(syntax.spelling(start..end))
}
