//! What the engine makes of a question.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Counterexample;
use crate::ir::Location;
use crate::pipeline::Doubt;
use crate::summary::{Lemma, LemmaSet, PartialProof, ProofStep, Reliance, Summary};

#[derive(Clone)]
pub enum Decision {
    /// No launch and no input has such events.
    Proved(Arc<Proof>),
    /// Replay saw such events.
    Refuted(Arc<Counterexample>),
    /// Every step has been taken.
    Unknown(Unknown),
    /// The turns or the budget ran out first. It holds what stands in the way so far.
    Pending(Unknown),
}

#[derive(Clone, Default)]
pub struct Proof {
    pub steps: Vec<ProofStep>,
    /// What it takes for granted, and a report must say.
    pub reliances: BTreeSet<Reliance>,
    /// The lemmas that it uses and whose proofs it does not hold. `Engine::decide` leaves none.
    pub lemmas: LemmaSet,
    /// The weakest lemma that it cannot serve as, since it takes order from more than the barriers that summaries follow.
    pub falls_short_of: Option<Lemma>,
}

#[derive(Clone)]
pub struct Unknown {
    pub reason: UnknownReason,
    pub location: Option<Location>,
    /// What the solver proposed and replay did not confirm.
    pub candidate: Option<Arc<Counterexample>>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UnknownReason {
    #[error("{0} is not understood, and may touch memory or synchronise")]
    Unsupported(String),
    #[error("a candidate could not be replayed: {0}")]
    ReplayStopped(String),
    #[error("a pointer of unknown origin may point anywhere")]
    UnknownProvenance,
    #[error("it depends on values that threads pass through memory, which are not tracked")]
    UntrackedMemory,
    #[error("it depends on a value whose writer or whose arithmetic is not tracked")]
    NoWriter,
    #[error("a candidate did not show in replay, and nothing rules it out")]
    Unconfirmed,
    #[error("{0}, and no run showed a fault")]
    Pipeline(Doubt),
    #[error("a pipeline is proved only for a fixed size of its block and its cluster")]
    FreeBlock,
    #[error("the states of the pipeline were not seen to repeat")]
    NoPeriod,
    #[error("a wait may never pass, and no run showed that")]
    MayDeadlock,
    #[error("the solver gave up")]
    SolverGaveUp,
    #[error("it takes Z3, and {0}")]
    NoSolver(&'static str),
    #[error("not every tuple of events has been tried")]
    Unfinished,
    #[error("it holds if the kernel is free of {}, which is not proved", .0.fault())]
    NeedsLemma(Lemma),
    #[error("no launch of the setting was found")]
    NoSampleLaunch,
    #[error("the run stopped short: {0}")]
    TraceStopped(String),
    #[error("no bound on this access was found")]
    UnboundedAccess,
    #[error("an access can fall before the buffer's start, so no size is enough")]
    AccessBeforeStart,
}

impl Proof {
    /// What any proof over the summary rests on, and then what its formulas do.
    pub fn over(summary: &Summary, groundwork: PartialProof) -> Self {
        Self {
            steps: summary.steps.iter().cloned().chain(groundwork.steps).collect(),
            reliances: &summary.reliances | &groundwork.reliances,
            lemmas: summary.lemmas | groundwork.lemmas,
            falls_short_of: summary.hands_over.then_some(Lemma::BarrierOrder),
        }
    }

    /// Takes in the proof of a case or a lemma. `context` says which, in front of each claim.
    pub(super) fn include(&mut self, context: &str, part: &Self) {
        let in_context = |step: &ProofStep| ProofStep { claim: format!("{context}: {}", step.claim), ..step.clone() };
        self.steps.extend(part.steps.iter().map(in_context));
        self.reliances.extend(part.reliances.iter().cloned());
        self.lemmas = self.lemmas | part.lemmas;
        self.falls_short_of = self.falls_short_of.into_iter().chain(part.falls_short_of).min();
    }
}

impl Unknown {
    pub fn at(reason: UnknownReason, location: &Location) -> Self {
        Self { location: Some(location.clone()), ..reason.into() }
    }
}

impl From<UnknownReason> for Unknown {
    fn from(reason: UnknownReason) -> Self {
        Self { reason, location: None, candidate: None }
    }
}

impl UnknownReason {
    /// What the user can do about it.
    pub fn help(&self) -> String {
        let help = match self {
            Self::Unsupported(_) => "give raddle its definition, or add an assumption under which no thread gets there",
            Self::ReplayStopped(_) | Self::Unconfirmed => {
                "fix the launch or the arguments, with --block, --grid and --arg"
            }
            Self::FreeBlock => "give those sizes, with --block and --cluster",
            Self::Pipeline(_) | Self::NoPeriod | Self::MayDeadlock => {
                "fix the trip counts, or the parameters that choose a path, with --arg"
            }
            Self::UnknownProvenance => "pass the buffer as a parameter",
            Self::UntrackedMemory => "bound those values in the kernel, with an assumption or a test",
            Self::NoWriter => "fix the block and the trip counts, and bound the inputs so that no sum overflows",
            Self::SolverGaveUp => "narrow the launch or the arguments, with --block, --grid, --arg or --assume",
            Self::NoSolver(_) => "install raddle again, with --force",
            Self::Unfinished => "raise --timeout, or fix the launch",
            Self::NeedsLemma(Lemma::BarrierOrder) => "bound the values that one block hands to another with `assume`",
            Self::NeedsLemma(lemma) => return format!("get `{}` proved first", lemma.property()),
            Self::NoSampleLaunch | Self::TraceStopped(_) => "fix the launch and the arguments",
            Self::UnboundedAccess | Self::AccessBeforeStart => "assume bounds on the parameters",
        };
        help.to_owned()
    }
}
