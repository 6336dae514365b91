//! What one query found out about one kernel.

use std::path::PathBuf;
use std::sync::Arc;

use super::{AccessListing, Witness};
use crate::budget::Cancelled;
use crate::ir::Location;

/// Whether a property holds. Of several, the greatest stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// It holds for every launch and input within the assumptions.
    Proved,
    /// Neither a proof nor a run that breaks it was found.
    Unknown,
    /// A replayed run breaks it.
    Refuted,
}

/// The reply to one query about one kernel. It displays as the command line's text report.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The kernel's name as in the source.
    pub kernel: String,
    /// Everything that the reply takes for granted, in words.
    pub assumptions: Vec<String>,
    /// Signs that the reply says less than it seems to.
    pub warnings: Vec<String>,
    pub(crate) symbol: String,
    pub(crate) file: Arc<str>,
    pub(crate) location: Location,
    pub(crate) origin: Arc<QueryOrigin>,
    pub(crate) reply: Reply,
    /// The optional properties that a bare `check` left out.
    pub(crate) not_run: Vec<String>,
    /// Only when asked for.
    pub(crate) proof: Option<WrittenProof>,
}

/// The statement that asked.
#[derive(Clone, Debug, Default)]
pub struct QueryOrigin {
    pub file: String,
    pub line: usize,
    pub text: String,
    pub kind: &'static str,
    pub title: Option<String>,
    /// The query that a question in words stands for.
    pub expansion: Option<String>,
    /// What the loops around it have set: `block = 64`.
    pub bindings: Vec<String>,
}

impl QueryOrigin {
    /// The `file` of a statement that was typed at the prompt.
    pub const REPL: &str = "repl";
}

#[derive(Clone, Debug)]
pub enum Reply {
    Checks(Vec<Check>),
    Answer(Answer),
    Accesses(AccessListing),
    Trace(Witness),
    Picture(Picture),
    Listing(String),
}

/// The verdict on one property.
#[derive(Clone, Debug)]
pub struct Check {
    /// One of the standard library's, such as `race`, or the name of a property that a query file defines.
    pub property: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// If refuted, one for each fault that was found.
    pub witnesses: Vec<Witness>,
    /// If refuted, perhaps a condition under which it is proved, in the form that `assume` takes.
    pub safe_if: Option<String>,
    pub(crate) is_standard: bool,
    pub(crate) explanation: Option<Explanation>,
    /// The buffers that `bounds` leaves out for want of a size.
    pub(crate) unchecked: Vec<String>,
    /// `bounds` or `alignment` leaves out accesses through pointers of unknown origin.
    pub(crate) has_unknown_pointers: bool,
    /// `bounds` leaves out every access.
    pub(crate) is_hollow: bool,
    /// The `allow race` statements in force.
    pub(crate) allowed: Vec<String>,
}

/// Why there is no answer.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub reason: String,
    pub location: Option<Location>,
    pub help: Option<String>,
    /// What the solver proposed and replay did not confirm.
    pub candidate: Option<Box<Witness>>,
}

impl From<String> for Explanation {
    fn from(reason: String) -> Self {
        Self { reason, location: None, help: None, candidate: None }
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub kind: AnswerKind,
    /// What was shown, for people.
    pub sentence: String,
    /// Of a query that passes or fails.
    pub verdict: Option<Verdict>,
    pub witnesses: Vec<Witness>,
    pub explanation: Option<Explanation>,
    /// The extreme that replay saw, and the one that no run passes.
    pub value: Option<i128>,
    pub bound: Option<i128>,
    /// A size, over the parameters and the launch.
    pub expression: Option<String>,
    /// A condition under which every property is proved.
    pub safe_if: Option<String>,
    /// It holds only because runs with an undefined overflow are left out.
    pub needs_no_overflow: bool,
}

/// An answer in one word, which is what scripts compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnswerKind {
    Verdict(Verdict),
    Found,
    None,
    Exact,
    Bounded,
    Always,
    Yes,
    No,
}

/// What one block does to one buffer.
#[derive(Clone, Debug)]
pub struct Picture {
    pub buffer: String,
    pub run: Witness,
    pub bid: [u32; 3],
    pub warp_size: u32,
    pub by_bank: bool,
    /// Where it goes as SVG.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct WrittenProof {
    pub model: String,
    pub obligations: Vec<WrittenObligation>,
}

#[derive(Clone, Debug)]
pub struct WrittenObligation {
    pub property: String,
    pub shows: String,
    /// SMT-LIB that is `unsat`.
    pub script: String,
}

impl Verdict {
    /// `proved`, `unknown` or `refuted`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unknown => "unknown",
            Self::Refuted => "refuted",
        }
    }
}

impl AnswerKind {
    pub const UNKNOWN: Self = Self::Verdict(Verdict::Unknown);

    pub fn name(self) -> &'static str {
        match self {
            Self::Verdict(verdict) => verdict.name(),
            Self::Found => "found",
            Self::None => "none",
            Self::Exact => "exact",
            Self::Bounded => "bounded",
            Self::Always => "always",
            Self::Yes => "yes",
            Self::No => "no",
        }
    }
}

impl Outcome {
    /// The verdict of a query that passes or fails: `check`, `never`, `exists` or `prove`.
    pub fn verdict(&self) -> Option<Verdict> {
        match &self.reply {
            Reply::Checks(checks) => checks.iter().map(|check| check.verdict).max(),
            Reply::Answer(answer) => answer.verdict,
            _ => None,
        }
    }

    /// The answer in one word, as in the JSON report.
    pub fn answer(&self) -> &'static str {
        match &self.reply {
            Reply::Answer(answer) => answer.kind.name(),
            _ => self.verdict().map_or("shown", Verdict::name),
        }
    }

    /// The value of a `min` or `max` that replay saw.
    pub fn value(&self) -> Option<i128> {
        if let Reply::Answer(answer) = &self.reply { answer.value } else { None }
    }

    /// The size that `how large` found, over the parameters and the launch.
    pub fn expression(&self) -> Option<&str> {
        if let Reply::Answer(answer) = &self.reply { answer.expression.as_deref() } else { None }
    }

    /// For `check`, each property's verdict.
    pub fn checks(&self) -> &[Check] {
        if let Reply::Checks(checks) = &self.reply { checks } else { &[] }
    }

    /// The runs behind the reply.
    pub fn witnesses(&self) -> Vec<&Witness> {
        match &self.reply {
            Reply::Answer(answer) => answer.witnesses.iter().collect(),
            Reply::Trace(run) | Reply::Picture(Picture { run, .. }) => vec![run],
            _ => self.checks().iter().flat_map(|check| &check.witnesses).collect(),
        }
    }

    /// Whether a query that is no check or listing found nothing out.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.reply, Reply::Answer(Answer { kind: AnswerKind::UNKNOWN, .. }))
    }

    /// Whether it says less than it seems to, which `--strict` does not let pass.
    pub fn has_gaps(&self) -> bool {
        let leaves_out = |check: &Check| !check.unchecked.is_empty() || check.has_unknown_pointers;
        !self.warnings.is_empty() || self.checks().iter().any(leaves_out)
    }

    /// Whether none of its checks had anything to check.
    pub(crate) fn is_hollow(&self) -> bool {
        !self.checks().is_empty() && self.checks().iter().all(|check| check.is_hollow)
    }

    /// Whether an interrupt came before it had found out anything.
    pub(crate) fn is_cut_off(&self) -> bool {
        let is_interrupt = |explanation: &Option<Explanation>| {
            explanation.as_ref().is_some_and(|it| it.reason == Cancelled::Interrupted.to_string())
        };
        match &self.reply {
            Reply::Checks(checks) => checks.iter().all(|check| is_interrupt(&check.explanation)),
            Reply::Answer(answer) => is_interrupt(&answer.explanation),
            _ => false,
        }
    }

    /// One condition under which every property that was checked is proved.
    pub fn safe_if(&self) -> Option<&str> {
        let mut failing = self.checks().iter().filter(|check| check.verdict != Verdict::Proved);
        let first = failing.next()?.safe_if.as_deref()?;
        failing.all(|check| check.safe_if.as_deref() == Some(first)).then_some(first)
    }
}

impl Check {
    /// The warning that a hollow check earns.
    pub(crate) const NOTHING_SIZED: &str = "bounds is not checked, since no buffer has a size";

    /// Why the verdict is unknown.
    pub fn reason(&self) -> Option<&str> {
        self.explanation.as_ref().map(|explanation| &*explanation.reason)
    }
}

impl Answer {
    pub fn new(kind: AnswerKind, sentence: impl Into<String>) -> Self {
        let sentence = sentence.into();
        let witnesses = Vec::new();
        Self {
            kind,
            sentence,
            witnesses,
            verdict: None,
            explanation: None,
            value: None,
            bound: None,
            expression: None,
            safe_if: None,
            needs_no_overflow: false,
        }
    }

    pub fn judged(verdict: Verdict, sentence: impl Into<String>) -> Self {
        Self { verdict: Some(verdict), ..Self::new(AnswerKind::Verdict(verdict), sentence) }
    }

    pub fn unknown(explanation: Explanation) -> Self {
        Self { explanation: Some(explanation.clone()), ..Self::new(AnswerKind::UNKNOWN, explanation.reason) }
    }

    pub fn shown_by(self, witnesses: Vec<Witness>) -> Self {
        Self { witnesses, ..self }
    }
}
