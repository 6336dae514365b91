//! Finds the writer: the store whose data a place holds, or that has written it at all.
//!
//! Claim: a kernel that is free of races, and whose threads are ordered only by barriers that they all reach, computes
//! what it would in *lock step*, with all threads going through the code together. So a place holds the data of the last
//! store to it in the order of iterations and positions. For any two accesses to it that matter are ordered by their thread
//! or by a barrier, and both agree with that order.
//!
//! Side conditions: `Lemma::for_memory`, unless the memory is private; and `Reliance::Termination`, by which a store
//! whose tests hold does happen.
//!
//! `stretch` lists the stores before a point, `inverse` guesses the execution of each that touches a place, and `exact`
//! says when that happens. From those, `contents` and `written` define the summary's symbols, and `cases` puts the
//! definitions into a formula. Start at [`Writers::cases`].

mod cases;
mod contents;
mod context;
mod digits;
mod exact;
mod execution;
mod feeds;
mod inverse;
mod stretch;
mod written;

use std::collections::BTreeSet;

pub use context::Context;
pub use execution::Execution;

use rustc_hash::FxHashMap;
pub use stretch::solve_for;
pub use written::written_symbol;

use self::cases::SharedTracer;
use self::stretch::Stretch;
use super::{Instantiation, Lemma, LemmaSet, ProofStep, Reliance, monotonicity};
use crate::budget::Budget;
use crate::ir::{SiteKind, Space};
use crate::solve::{self, Effort};
use crate::term::Term;

pub struct Writers<'a> {
    of: &'a Instantiation<'a>,
    granted: LemmaSet,
    traced: &'a mut Traced,
    any_block: SharedTracer<'a>,
    /// Of the formula that is being split. Once it is spent, contents stay as the symbols that they are.
    budget: Budget,
}

/// What has been found out about the stores of one summary.
#[derive(Clone, Default)]
pub struct Traced {
    pub proof: PartialProof,
    exact_guards: FxHashMap<usize, Term>,
    /// By the stretch, the unit of the place and its size.
    inverses: FxHashMap<(Stretch, i128, i128), Option<Execution>>,
    tried: FxHashMap<(Term, Effort), bool>,
}

/// What the formulas so far rest on.
#[derive(Clone, Default)]
pub struct PartialProof {
    pub steps: Vec<ProofStep>,
    pub lemmas: LemmaSet,
    pub reliances: BTreeSet<Reliance>,
}

impl<'a> Writers<'a> {
    pub fn new(of: &'a Instantiation<'a>, granted: LemmaSet, traced: &'a mut Traced) -> Self {
        Self { of, granted, traced, any_block: SharedTracer::Unmade, budget: Budget::UNLIMITED }
    }

    /// Whether the formula has no solution, which is then a step of the proof.
    pub fn proves(&mut self, claim: &str, formula: &Term, effort: Effort) -> bool {
        if formula.is_false() {
            return true;
        }
        if let Some(is_unsat) = self.traced.tried.get(&(formula.clone(), effort)) {
            return *is_unsat;
        }
        let whole = self.of.launch.with_memory_facts(&formula.and(&monotonicity(formula)));
        let is_unsat = solve::is_unsat(&whole, effort);
        if is_unsat {
            self.note(claim, whole);
        }
        self.traced.tried.insert((formula.clone(), effort), is_unsat);
        is_unsat
    }

    fn note(&mut self, claim: &str, formula: Term) {
        self.traced.proof.steps.push(ProofStep { claim: claim.to_owned(), formula });
    }

    fn rely_on_lock_step(&mut self, space: Space) {
        if space != Space::Private {
            let proof = &mut self.traced.proof;
            proof.lemmas = proof.lemmas | Lemma::for_memory(space).with_prerequisites();
            let may_stop =
                self.of.summary.has_loops() || self.of.kernel.sites.iter().any(|it| it.kind == SiteKind::Assert);
            proof.reliances.extend(may_stop.then_some(Reliance::Termination));
        }
    }
}
