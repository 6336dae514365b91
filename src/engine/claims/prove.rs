//! A claim, as formulas that must have no solution.
//!
//! Claim: if a run that ends breaks it, at some values of its variables, one of the formulas has a solution.
//!
//! Why: a condition on final memory is simply denied, with the writers put in. For an event that must happen, some
//! executions are guessed. Each that happens must satisfy the condition, and one of them must happen; only exact guards
//! say that. For `one`, no two executions may satisfy it, which ordinary guards rule out.

use std::sync::Arc;

use itertools::Itertools;

use crate::engine::prove::{Encoder, Obligations, with_background};
use crate::engine::{Engine, Proof};
use crate::ir::Scope;
use crate::question::{
    Approximation, Claim, Classified, Demand, Existential, Expr, Field, Question, Relation, evaluate,
};
use crate::solve::{self, Effort, FactBase};
use crate::summary::{
    Context, EventInstance, Instantiation, Lemma, LemmaSet, Precision, ProofStep, Reliance, Summary, Traced, Writers,
    solve_for,
};
use crate::term::{Bounds, Interval, Quantity, Role, Roles, Substitution, SymbolName, Term, TermKind};

/// The most executions that are guessed for one event.
const MOST_GUESSES: usize = 3;

pub struct Reduction {
    pub summary: Arc<Summary>,
    /// The claim's variables, each by its number.
    pub variables: Vec<(usize, Term)>,
    /// What is still to be shown unsatisfiable. The last comes first.
    pub open: Vec<ProofStep>,
    pub proof: Proof,
}

struct Reducer<'a> {
    of: &'a Instantiation<'a>,
    writers: Writers<'a>,
    variables: &'a [(usize, Term)],
    /// The launch is in question, and the claim applies.
    given: Term,
    lemmas: LemmaSet,
}

/// The claim's variables as terms, and the condition that it applies to them.
fn bind(of: &Instantiation, claim: &Claim) -> (Vec<(usize, Term)>, Term) {
    let facts = FactBase::of(&of.launch.facts);
    let mut variables = Vec::new();
    for (variable, index) in claim.variables.iter().zip(0..) {
        let encoder = Encoder::new(of, &[], LemmaSet::NONE, &variables);
        let [low, high] =
            variable.range.each_ref().map(|end| facts.range(&evaluate(end, Approximation::Over, &encoder)));
        // A range that is always empty must not make the symbol's so.
        let range = Interval::new(low.low, high.high.saturating_sub(1).max(low.low));
        variables.push((variable.number, Term::variable(SymbolName::Quantified(index), range)));
    }
    let applies = evaluate(&claim.applies(), Approximation::Over, &Encoder::new(of, &[], LemmaSet::NONE, &variables));
    (variables, applies.and(&of.launch.facts))
}

/// It has a solution if the claim ever applies.
pub fn occasion(engine: &Engine, claim: &Claim) -> Term {
    let summary = Summary::default();
    let of = Instantiation::new(engine.kernel(), engine.launch(), &summary);
    with_background(&of, &bind(&of, claim).1)
}

impl Reduction {
    pub fn of(engine: &Engine, claim: &Claim, precision: Precision) -> Self {
        let summary = engine.summary(precision);
        let of = Instantiation::new(engine.kernel(), engine.launch(), &summary);
        let (variables, given) = bind(&of, claim);
        let mut traced = Traced::default();
        let writers = Writers::new(&of, LemmaSet::ALL, &mut traced);
        let mut reducer = Reducer { of: &of, writers, variables: &variables, given, lemmas: LemmaSet::NONE };
        let mut open = match &claim.demand {
            Demand::Holds(condition) => reducer.denial(condition),
            Demand::Happens(event) => reducer.absence(event),
        };
        let lemmas = reducer.lemmas;
        let mut proof = Proof::over(&summary, traced.proof);
        if let Demand::Happens(event @ Existential { is_unique: true, .. }) = &claim.demand {
            open.extend(repetition(engine, &of, claim, event, &variables, &mut proof));
        }
        proof.lemmas = proof.lemmas | lemmas;
        proof.reliances.insert(Reliance::Termination);
        open.reverse();
        Self { summary: summary.clone(), variables, open, proof }
    }
}

impl Reducer<'_> {
    fn obligations(&mut self, claim: &str, formula: &Term) -> Vec<ProofStep> {
        let cases = self.writers.cases(&self.given.and(formula));
        cases
            .iter()
            .map(|case| ProofStep { claim: claim.to_owned(), formula: with_background(self.of, case) })
            .collect()
    }

    fn denial(&mut self, condition: &Expr) -> Vec<ProofStep> {
        if condition.reads_final() {
            self.lemmas = Lemma::BarrierOrder.with_prerequisites();
        }
        let encoder = Encoder::new(self.of, &[], LemmaSet::NONE, self.variables);
        self.obligations("the claim holds", &!evaluate(condition, Approximation::Under, &encoder))
    }

    fn absence(&mut self, existential: &Existential) -> Vec<ProofStep> {
        let question = existential.question();
        let kernel = self.of.kernel;
        let mut ways = Vec::new();
        for (index, event) in self.of.summary.events.iter().enumerate() {
            let is_in_buffer =
                event.access().is_none() || existential.binder.selects_buffer(event.buffer(), &kernel.interface);
            let may_only_read = event.access().is_some_and(|access| access.may_only_read());
            if question.may_bind(0, event, kernel) && is_in_buffer && !may_only_read {
                ways.extend(self.ways_to_satisfy(index, &existential.condition));
            }
        }
        let none = Term::all(ways.iter().map(|way| !way));
        self.obligations("some event is the one that the claim asks for", &none)
    }

    /// Conditions under each of which an execution of the event happens, and satisfies the condition.
    fn ways_to_satisfy(&mut self, index: usize, condition: &Expr) -> Vec<Term> {
        let launch = self.of.launch;
        let event = &self.of.summary.events[index];
        let instance = [EventInstance { event, thread: 0, of: self.of }];
        let encoder = Encoder::new(self.of, &instance, LemmaSet::ALL, self.variables);
        let satisfies = evaluate(condition, Approximation::Under, &encoder);
        self.lemmas = self.lemmas | encoder.lemmas_used();
        let Some(context) = Context::new(launch, self.given.clone()) else { return Vec::new() };

        let own = self.writers.own_execution(index);
        // What is not known of one execution says nothing of another by the same thread.
        let execution = [&[(index as i128).into()], &own.counters[..]].concat();
        let satisfies = Substitution::new(Role::Havoc, move |havoc| {
            let symbol = havoc.symbol().filter(|it| matches!(it.name.quantity(), Some(Quantity::Unevaluated(_))))?;
            Some(Term::apply(symbol, &execution))
        })
        .apply(&satisfies);
        let pattern = own.sought();
        let mut in_pattern = pattern.view(&own);
        let guard = in_pattern.apply(&event.guard.and(&launch.premises()));
        let mut ways = Vec::new();
        for differences in equations(&in_pattern.apply(&satisfies)).into_iter().filter(|_| !satisfies.is_false()) {
            let guess = solve_for(&pattern, &guard, &differences, &context).mapped(&mut |term| context.simplify(term));
            let mut view = guess.view(&own);
            let happens =
                context.simplify(&guess.exists(&own, launch).and(&view.apply(&self.writers.exact_guard(index))));
            let satisfies = context.simplify(&view.apply(&satisfies));
            // Without the condition, what is left to show has only the ranges of the guess in it.
            let fails = Term::all([self.given.clone(), happens.clone(), !&satisfies]);
            let cases = self.writers.cases(&fails);
            let is_sure = cases.iter().all(|case| {
                self.writers.proves("an event that is guessed is one that is asked for", case, Effort::Algebra)
            });
            ways.push(if is_sure { happens } else { happens.and(&satisfies) });
        }
        ways.into_iter().unique().collect()
    }
}

/// Sets of differences that are likely to be 0 where the condition holds: its equations, and one bound or another.
fn equations(condition: &Term) -> Vec<Vec<(Term, i128)>> {
    let tests = condition.conjuncts().iter().filter(|test| test.mentions(Role::Sought));
    let of_kind = |kind| tests.clone().filter(move |test| test.kind() == kind).map(|test| &test.operands()[0]);
    let exact = of_kind(TermKind::Zero)
        .sorted_by_key(|sum| sum.mentions(Roles::DATA))
        .map(|sum| (sum.clone(), 0))
        .collect_vec();
    let bounds = of_kind(TermKind::NonNegative).filter(|sum| sum.mentions(Role::Quantified) || exact.is_empty());
    // The sum of two opposite bounds says how much room they leave.
    let room = |sum: &Term| of_kind(TermKind::NonNegative).find_map(|other| (sum + other).constant());
    let bounds = bounds.sorted_by_key(|sum| room(sum).is_none()).dedup_by(|a, b| (*a + *b).constant().is_some());
    let with_bound = bounds.map(|sum| {
        let is_upper = sum.monomials().any(|(part, scale)| scale < 0 && part.mentions(Role::Sought));
        let slack = room(sum).unwrap_or(0);
        [&exact[..], &[(if is_upper { -sum } else { sum - slack }, slack)]].concat()
    });
    let all = with_bound.take(MOST_GUESSES).collect_vec();
    if all.is_empty() { vec![exact] } else { all }
}

/// The obligations that no two executions satisfy the condition. Those that algebra settles go into the proof.
fn repetition(
    engine: &Engine,
    of: &Instantiation,
    claim: &Claim,
    Existential { binder, condition, .. }: &Existential,
    variables: &[(usize, Term)],
    proof: &mut Proof,
) -> Vec<ProofStep> {
    let of_second = condition.mapped(&|part| match *part {
        Expr::Field(_, field) => Some(Expr::Field(1, field)),
        Expr::Relation(relation, ..) => Some(Expr::Relation(relation, 1, 1)),
        _ => None,
    });
    let is_one = Expr::all([
        Expr::Relation(Relation::Together(Scope::Thread), 0, 1),
        Expr::Relation(Relation::SameInstance, 0, 1),
        Expr::equal(Expr::Field(0, Field::Element), Expr::Field(1, Field::Element)),
    ]);
    let condition = Expr::all([claim.applies(), condition.clone(), of_second, is_one.negated()]);
    let question = Question { binders: vec![binder.clone(); 2], condition };
    let mut obligations = Obligations::new(of.kernel, of.summary, &question, LemmaSet::ALL).over(variables);
    let step = |formula: &Term| ProofStep {
        claim: "no two events are what the claim asks for".to_owned(),
        formula: formula.clone(),
    };
    let open = std::iter::from_fn(|| obligations.next_open(of, &engine.pool, crate::budget::Budget::UNLIMITED));
    let open = open.map(|it| step(&it.formula)).collect_vec();
    let is_open = |step: &ProofStep| {
        let weaker =
            variables.iter().fold(step.formula.clone(), |formula, (_, variable)| projected(&formula, variable));
        let is_unsat = solve::is_unsat(&weaker, Effort::ShortSmt);
        proof.steps.extend(is_unsat.then(|| ProofStep { formula: weaker, ..step.clone() }));
        !is_unsat
    };
    let open = open.into_iter().filter(is_open).collect_vec();
    let groundwork = obligations.groundwork();
    proof.steps.extend(groundwork.steps.into_iter().chain(obligations.closed().iter().map(|it| step(&it.formula))));
    proof.reliances.extend(groundwork.reliances);
    proof.lemmas = proof.lemmas | groundwork.lemmas;
    open
}

/// A consequence of the formula without the variable, in which the two events are compared with each other, as in a race.
///
/// Claim (Fourier and Motzkin): a sum of two terms that are not negative is not negative.
fn projected(formula: &Term, variable: &Term) -> Term {
    let (with, without): (Vec<_>, Vec<_>) = formula.conjuncts().iter().partition(|test| test.contains(variable));
    let naturals = with.into_iter().flat_map(|test| match (test.kind(), test.operands()) {
        (TermKind::NonNegative, [sum]) => vec![sum.clone()],
        (TermKind::Zero, [sum]) => vec![sum.clone(), -sum],
        _ => Vec::new(),
    });
    let (lower, upper): (Vec<_>, Vec<_>) = naturals.partition(|sum| sum.coefficient(variable) > 0);
    let sums =
        lower.iter().cartesian_product(&upper).map(|(a, b)| a * -b.coefficient(variable) + b * a.coefficient(variable));
    Term::all(
        sums.filter(|sum| !sum.contains(variable)).map(|sum| sum.non_negative()).chain(without.into_iter().cloned()),
    )
}
