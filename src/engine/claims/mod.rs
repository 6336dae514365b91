//! From a claim about what a launch must do to a decision.
//!
//! `prove` reduces it to formulas that must have no solution. `refute` runs whole launches: at the solutions of those
//! formulas, and at sample sizes. Start at [`Engine::settle`].

mod prove;
mod refute;

use std::sync::Arc;

use itertools::Itertools;
pub use refute::{Breach, Failure};

use self::prove::Reduction;
use self::refute::Refuter;
use super::attempt::{depends_on_memory, support};
use super::{Engine, Proof, Strategy, Unknown, UnknownReason, cases};
use crate::analysis::Criterion;
use crate::question::Claim;
use crate::solve::{self, Effort, SatResult};
use crate::summary::{LemmaSet, Loads, LoopPolicy, Precision, ProofStep};

const TRACED: Precision = Precision { loads: Loads::Traced, slice: Criterion::AllValues, ..Precision::USUAL };

pub enum Settlement {
    Proved(Arc<Proof>),
    Refuted(Box<Breach>),
    Unknown(Unknown),
}

impl Engine {
    /// A proof that it gives stands with no lemma taken as given.
    pub fn settle(&self, claim: &Claim) -> Settlement {
        let mut refuter = Refuter::new(self, claim);
        let mut usual = Reduction::of(self, claim, TRACED);
        let outcome = (self.discharge(&mut usual, Effort::ShortSmt, &mut refuter))
            .or_else(|| refuter.at_sample_launches().map(Settlement::Refuted))
            .or_else(|| {
                usual.summary.has_loops().then_some(())?;
                let mut unrolled = Reduction::of(self, claim, Precision { loops: LoopPolicy::THOROUGH, ..TRACED });
                self.discharge(&mut unrolled, Effort::ShortSmt, &mut refuter)
            })
            .or_else(|| self.settle_by_blocks(claim))
            .or_else(|| (!refuter.has_candidate).then(|| self.discharge(&mut usual, Effort::LongSmt, &mut refuter))?);
        outcome.unwrap_or_else(|| {
            let needing_all = Proof { lemmas: LemmaSet::ALL, ..Proof::default() };
            let is_untracked = usual.open.last().is_some_and(|it| depends_on_memory(&it.formula));
            Settlement::Unknown(Unknown::from(match (support(self, &usual.summary), refuter.shortfall) {
                (Err(unknown), _) => return Settlement::Unknown(unknown),
                (_, Some(shortfall)) => UnknownReason::ReplayStopped(shortfall),
                _ if is_untracked && let Err(unknown) = self.with_lemmas(&needing_all, Strategy::ONE_SUMMARY) => {
                    return Settlement::Unknown(unknown);
                }
                _ if is_untracked => UnknownReason::NoWriter,
                _ if refuter.has_candidate => UnknownReason::Unconfirmed,
                _ => solve::load_failure().map_or(UnknownReason::SolverGaveUp, UnknownReason::NoSolver),
            }))
        })
    }

    /// Whether it is proved that no launch gives the claim anything to speak of.
    pub fn is_vacuous(&self, claim: &Claim) -> bool {
        solve::is_unsat(&prove::occasion(self, claim), Effort::ShortSmt)
    }

    /// `None` if an obligation stays open.
    fn discharge(&self, reduction: &mut Reduction, effort: Effort, refuter: &mut Refuter) -> Option<Settlement> {
        while let Some(ProofStep { formula, .. }) = reduction.open.last() {
            match solve::solve(formula, effort) {
                SatResult::Unsat => reduction.proof.steps.extend(reduction.open.pop()),
                result => {
                    return refuter.near(formula, result.solution(), &reduction.variables).map(Settlement::Refuted);
                }
            }
        }
        let closed = support(self, &reduction.summary).and_then(|steps| {
            reduction.proof.steps.extend(steps);
            self.with_lemmas(&reduction.proof, Strategy::FULL)
        });
        Some(match closed {
            Ok(proof) => Settlement::Proved(proof),
            // A race or what is not understood may be just what breaks the claim.
            Err(unknown) => refuter.at_sample_launches().map_or(Settlement::Unknown(unknown), Settlement::Refuted),
        })
    }

    /// Each size of the block is a case, where it has few.
    fn settle_by_blocks(&self, claim: &Claim) -> Option<Settlement> {
        let mut whole = Proof::default();
        let conditions = cases::few_blocks(&self.launch)?;
        for (condition, case) in conditions.iter().filter_map(|it| Some((it, self.assuming(it.clone())?))).collect_vec()
        {
            match case.settle(claim) {
                Settlement::Proved(proof) => whole.include(&cases::context(self, condition), &proof),
                other => return Some(other),
            }
        }
        Some(Settlement::Proved(Arc::new(whole)))
    }
}
