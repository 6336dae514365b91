//! One summary's obligations for one question. Each is proved, replayed to a counterexample, or left for more effort.

use std::sync::Arc;

use itertools::Itertools;

use super::prove::{Obligation, Obligations, Shortcut};
use super::refute::{Replayed, WitnessSearch};
use super::strategy::StepResult;
use super::{Counterexample, Decision, Engine, Proof, Unknown, UnknownReason, pipelines};
use crate::budget::Budget;
use crate::ir::Site;
use crate::model::{Kernel, SiteInfo};
use crate::question::{Classified, Question};
use crate::replay::ExactFindings;
use crate::solve::{self, Effort, SatResult};
use crate::summary::{
    Instantiation, Lemma, LemmaSet, Precision, ProofStep, Reliance, Summary, SummaryEvent, UnsupportedOp,
};
use crate::term::{Quantity, Role, Roles, SymbolName, Term, TermSet};

/// Once this many obligations have resisted Z3 there will be no proof, so the rest get only the cheap search.
const MOST_FOR_SMT: usize = 3;

#[derive(Clone)]
pub(super) struct Attempt {
    summary: Arc<Summary>,
    question: Question,
    obligations: Obligations,
    /// Each with the effort of the last pass over it.
    unresolved: Vec<(Obligation, Effort)>,
    proved_by_smt: Vec<Obligation>,
    replayed: Replayed,
    is_refuted: bool,
    /// That no thread gets to something unsupported, once that has been tried.
    support: Option<Result<Vec<ProofStep>, Unknown>>,
}

enum Resolution {
    Proved,
    Refuted(Arc<Counterexample>),
    Unresolved,
}

impl From<Option<Counterexample>> for Resolution {
    fn from(found: Option<Counterexample>) -> Self {
        found.map_or(Self::Unresolved, |counterexample| Self::Refuted(Arc::new(counterexample)))
    }
}

/// After this many unresolved obligations, a pass stops looking for a counterexample among the rest.
fn patience(effort: Effort) -> usize {
    if effort < Effort::ShortSmt { 8 } else { 40 }
}

impl Attempt {
    pub fn new(
        engine: &Engine,
        precision: Precision,
        question: &Question,
        granted: LemmaSet,
        findings: Option<Arc<ExactFindings>>,
    ) -> Self {
        let summary = engine.summary(precision);
        let shortcut = findings.map(|findings| Shortcut { findings, is_about_races: engine.asks_for_race(question) });
        Self {
            obligations: Obligations::new(engine.kernel(), &summary, question, granted).with(shortcut),
            summary,
            question: question.clone(),
            unresolved: Vec::new(),
            proved_by_smt: Vec::new(),
            replayed: Replayed::default(),
            is_refuted: false,
            support: None,
        }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn unresolved(&self) -> impl Iterator<Item = &Term> {
        self.unresolved.iter().map(|(obligation, _)| &obligation.formula)
    }

    pub fn candidate(&self) -> Option<&Counterexample> {
        self.replayed.unconfirmed.as_ref().map(|unconfirmed| &*unconfirmed.candidate)
    }

    /// Whether they bear on an obligation that is open, or may bear on one that has not been tried.
    pub fn gains_from(&self, engine: &Engine, findings: &ExactFindings) -> bool {
        let is_covered = |event: &SummaryEvent| event.buffer().is_some_and(|it| !findings.may_race[it.index()]);
        let mut open = self.unresolved.iter().map(|(obligation, _)| obligation);
        let has_cover = self.unresolved.is_empty() || open.any(|it| it.events(&self.summary).all(is_covered));
        self.question.binders.len() == 1 || engine.asks_for_race(&self.question) && has_cover
    }

    pub fn is_refuted(&self) -> bool {
        self.is_refuted
    }

    /// Goes over the obligations that have had less effort than this, and then over those not yet seen.
    pub fn advance(&mut self, engine: &Engine, effort: Effort, budget: Budget) -> StepResult {
        let summary = self.summary.clone();
        let question = self.question.clone();
        let threads = Instantiation::new(engine.kernel(), engine.launch(), &summary);
        let search = WitnessSearch::new(engine, &threads, &question);
        let mut proved: TermSet = self.proved_by_smt.iter().map(|it| it.formula.clone()).collect();
        loop {
            let resisted = self.unresolved.iter().filter(|(_, tried)| *tried >= effort).collect_vec();
            if resisted.len() > patience(effort) {
                return StepResult::Open;
            }
            let resisted = resisted.into_iter().map(|(it, _)| it.formula.clone()).collect_vec();
            if budget.is_spent() {
                return StepResult::OutOfWork;
            }
            let retried = self.unresolved.iter().position(|(_, tried)| *tried < effort);
            let obligation = match retried {
                Some(index) => self.unresolved.remove(index).0,
                None => match self.obligations.next_open(&threads, &engine.pool, budget) {
                    Some(obligation) => obligation,
                    None if !self.obligations.is_exhausted() => return StepResult::OutOfWork,
                    None if self.unresolved.is_empty() => return self.conclude(engine),
                    None => return StepResult::Open,
                },
            };
            if proved.contains(&obligation.formula) {
                continue;
            }
            let cheap = retried.is_none().then(|| search.try_cheaply(&obligation, &mut self.replayed)).flatten();
            let is_for_smt =
                effort >= Effort::ShortSmt && resisted.len() < MOST_FOR_SMT && !resisted.contains(&obligation.formula);
            let resolution = match cheap {
                Some(counterexample) => Resolution::Refuted(Arc::new(counterexample)),
                None if is_for_smt => self.resolve_with_smt(&search, &obligation, effort),
                None => Resolution::Unresolved,
            };
            match resolution {
                Resolution::Proved => {
                    proved.insert(obligation.formula.clone());
                    self.proved_by_smt.push(obligation);
                }
                Resolution::Refuted(counterexample) => {
                    self.is_refuted = true;
                    return StepResult::Decided(Decision::Refuted(counterexample));
                }
                Resolution::Unresolved => {
                    self.unresolved.insert(retried.unwrap_or(self.unresolved.len()), (obligation, effort))
                }
            }
        }
    }

    /// Looks for no counterexample, and so stops at the first obligation that algebra leaves open.
    pub fn prove_by_algebra(&mut self, engine: &Engine, budget: Budget) -> StepResult {
        let threads = Instantiation::new(engine.kernel(), engine.launch(), &self.summary);
        match self.obligations.next_open(&threads, &engine.pool, budget) {
            Some(obligation) => {
                self.unresolved.push((obligation, Effort::Minimal));
                StepResult::Open
            }
            None if !self.obligations.is_exhausted() => StepResult::OutOfWork,
            None if self.unresolved.is_empty() => self.conclude(engine),
            None => StepResult::Open,
        }
    }

    fn resolve_with_smt(&mut self, search: &WitnessSearch, obligation: &Obligation, effort: Effort) -> Resolution {
        let is_partly_idle = effort == Effort::LongSmt && obligation.relevant != obligation.formula;
        if is_partly_idle && solve::is_unsat_by_algebra(&obligation.relevant, effort) {
            return Resolution::Proved;
        }
        let solution = match solve::solve_further(&obligation.formula, effort) {
            SatResult::Unsat => return Resolution::Proved,
            result => result.solution(),
        };
        search.try_with_smt(obligation, solution, &mut self.replayed).into()
    }

    /// `first`, and others at other places that are easy to find.
    pub fn further_counterexamples(
        mut self,
        engine: &Engine,
        first: Arc<Counterexample>,
        most: usize,
        budget: Budget,
    ) -> Vec<Arc<Counterexample>> {
        let kernel = engine.kernel();
        let threads = Instantiation::new(kernel, engine.launch(), &self.summary);
        let search = WitnessSearch::new(engine, &threads, &self.question);
        let mut found = vec![first];
        self.obligations.hurry();
        while found.len() < most
            && !budget.is_spent()
            && let Some(obligation) = self.obligations.next_open(&threads, &engine.pool, budget)
        {
            let at = places(kernel, obligation.events(&self.summary).map(|event| event.site));
            if found.iter().all(|old| places(kernel, old.events.iter().map(|event| event.site)) != at) {
                let new = search.try_cheaply(&obligation, &mut self.replayed);
                // Several watches can lead to one misuse.
                found.extend(new.filter(|new| !found.iter().any(|old| has_same_origin(old, new))).map(Arc::new));
            }
        }
        found
    }

    /// With every obligation proved.
    fn conclude(&mut self, engine: &Engine) -> StepResult {
        let support = match (self.support(engine), pipelines::rule_out_deadlock(engine, &self.question)) {
            (Ok(steps), Ok(())) => steps,
            // The search through the states may yet get a larger budget.
            (Ok(_), Err(_)) if pipelines::is_unexplored(engine) => return StepResult::Open,
            (Err(unknown), _) | (_, Err(unknown)) => return StepResult::Decided(Decision::Unknown(unknown)),
        };
        let step = |obligation: &Obligation| {
            let sites = obligation.events(&self.summary).map(|event| engine.kernel.site(event.site));
            let events = sites.map(|site| format!("the {} at {}", site.kind.name(), site.location)).join(" and ");
            ProofStep {
                claim: format!("no witness among the events like {events}"),
                formula: obligation.formula.clone(),
            }
        };
        let obligations = self.proved_by_smt.iter().chain(self.obligations.closed()).map(step);
        let findings = self.obligations.findings();
        let mut proof = Proof::over(&self.summary, self.obligations.groundwork());
        proof.steps.extend(support.into_iter().chain(obligations));
        proof.reliances.extend(pipelines::asks_for_deadlock(engine, &self.question).then_some(Reliance::LoopsEnd));
        proof.reliances.extend(findings.filter(|it| it.joins_warpgroups).map(|_| Reliance::Warpgroups));
        if findings.is_some_and(|findings| findings.has_irregular_barriers) {
            proof.falls_short_of = Some(Lemma::Convergence);
        }
        StepResult::Decided(Decision::Proved(Arc::new(proof)))
    }

    fn support(&mut self, engine: &Engine) -> Result<Vec<ProofStep>, Unknown> {
        self.support.get_or_insert_with(|| support(engine, &self.summary)).clone()
    }

    /// What stands in the way of a decision.
    pub fn obstacle(&mut self, engine: &Engine) -> Unknown {
        if let Err(unknown) = self.support(engine) {
            return unknown;
        } else if let Some(unknown) = pipelines::obstacle(engine, &self.question) {
            return unknown;
        }
        let Some((obligation, _)) = self.unresolved.first() else { return UnknownReason::Unfinished.into() };
        let events = obligation.events(&self.summary).collect_vec();
        let has_unknown_provenance = events.iter().any(|event| event.access().is_some_and(|it| it.buffer.is_none()));
        let unconfirmed = self.replayed.unconfirmed.as_ref();
        let reason = match unconfirmed.map(|it| &it.shortfall) {
            None => solve::load_failure().map_or(UnknownReason::SolverGaveUp, UnknownReason::NoSolver),
            Some(Some(shortfall)) => UnknownReason::ReplayStopped(shortfall.clone()),
            Some(None) if has_unknown_provenance => UnknownReason::UnknownProvenance,
            Some(None) if depends_on_memory(&obligation.formula) => UnknownReason::UntrackedMemory,
            Some(None) => UnknownReason::Unconfirmed,
        };
        Unknown {
            reason,
            location: events.first().map(|event| engine.kernel.site(event.site).location.clone()),
            candidate: unconfirmed.map(|it| it.candidate.clone()),
        }
    }
}

/// That no thread gets to something unsupported.
pub(super) fn support(engine: &Engine, summary: &Summary) -> Result<Vec<ProofStep>, Unknown> {
    let rule_out = |op: &UnsupportedOp| {
        let formula = op.guard.and(&engine.launch.premises());
        match solve::is_unsat(&formula, Effort::ShortSmt) {
            true => Ok(ProofStep { claim: format!("no thread gets to {} at {}", op.name, op.location), formula }),
            false => Err(Unknown::at(UnknownReason::Unsupported(op.name.clone()), &op.location)),
        }
    };
    summary.unsupported.iter().map(rule_out).collect()
}

/// One fault is reported once, in whichever order and however often it was unrolled.
fn places(kernel: &Kernel, sites: impl Iterator<Item = Site>) -> Vec<&SiteInfo> {
    sites.map(|site| kernel.site(site)).sorted().collect()
}

fn has_same_origin(a: &Counterexample, b: &Counterexample) -> bool {
    let misuses = a.events[0].misuse.as_ref().zip(b.events[0].misuse.as_ref());
    misuses.is_some_and(|(a, b)| a.origin.location == b.origin.location)
}

/// Whether the formula speaks of a value that was loaded from memory which the launch writes.
pub(super) fn depends_on_memory(formula: &Term) -> bool {
    let symbols = formula.symbols(Roles::of(&[Role::Havoc, Role::Function]));
    let mut quantities = symbols.iter().filter_map(Term::name).filter_map(SymbolName::quantity);
    quantities
        .any(|quantity| matches!(quantity, Quantity::Value(_) | Quantity::Contents { .. } | Quantity::Untraced { .. }))
}
