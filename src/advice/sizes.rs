//! How large a buffer must be: guards and ranges turn the end of each access into a bound with no thread in it.

use itertools::Itertools;

use crate::engine::{Decision, Engine, Strategy, Unknown, UnknownReason};
use crate::ir::{BufferId, ParameterId, ParameterKind};
use crate::launch::as_expression;
use crate::question::{Binder, Expr, Field, Operator, Question, Vocabulary, spell_number};
use crate::solve::{self, Effort, FactBase};
use crate::summary::Precision;
use crate::term::{Bounds, Role, Roles, Term, TermMap};

const LAUNCH: Roles = Roles::of(&[Role::BlockSize, Role::GridSize, Role::Parameter]);
const MOST_BOUNDS: usize = 400;
/// The values at which two bounds are compared: sizes of a block and of the grid, and parameters.
const TYPICAL: [i128; 3] = [256, 1 << 12, 1000];

pub(super) fn is_uniform(term: &Term) -> bool {
    term.mentions_only(LAUNCH)
}

fn typical(term: &Term) -> i128 {
    let value = |symbol: &Term, _: &[i128]| {
        let index = [Role::BlockSize, Role::GridSize].iter().position(|role| symbol.role() == Some(*role));
        TYPICAL[index.unwrap_or(2)].clamp(symbol.range().low, symbol.range().high)
    };
    term.evaluate(&value).unwrap_or(i128::MAX)
}

/// The least upper bound found, by adding multiples of facts until nothing that varies is left.
pub(super) fn upper_bound(term: &Term, facts: &FactBase) -> Option<Term> {
    let mut open = std::collections::VecDeque::from([term.clone()]);
    let mut bounds = Vec::new();
    for _ in 0..MOST_BOUNDS {
        let Some(term) = open.pop_front() else { break };
        let varying = term
            .monomials()
            .filter(|(part, _)| !is_uniform(part))
            .max_by_key(|(part, scale)| (part.factors().len(), scale.abs()));
        let Some((part, scale)) = varying else {
            bounds.push(term);
            continue;
        };
        for atom in part.factors().iter().filter(|atom| !is_uniform(atom)) {
            let range = facts.range(atom);
            let own = [range.lower_bound().map(|low| atom - low), range.upper_bound().map(|high| -atom + high)];
            // A bound on a quotient itself leaves no need to look at its dividend.
            let of_meaning =
                Some(facts.bounds_on_quotient(atom)).filter(|all| all.iter().any(|it| it.coefficient(atom) < 0));
            let of_meaning = of_meaning.unwrap_or_else(|| facts.axioms_of(atom));
            for fact in facts.inequalities().iter().cloned().chain(of_meaning).chain(own.into_iter().flatten()) {
                let multiples =
                    fact.monomials().filter(|(piece, unit)| piece.factors().contains(atom) && scale % unit == 0);
                let mut multiples = multiples.filter_map(|(piece, unit)| Some(part.without(piece)? * (-scale / unit)));
                open.extend(multiples.find(|times| facts.range(times).low >= 0).map(|times| &term + &fact * times));
            }
        }
    }
    bounds.into_iter().min_by_key(|bound| (typical(bound), bound.monomials().len()))
}

/// Of a term over the launch and the parameters.
pub(super) fn expression(term: &Term) -> Option<Expr> {
    spell_number(term, &mut OrdinarySizes)
}

/// It takes nothing that is divided to be negative, so what it spells is a guess until it is proved.
pub(super) struct OrdinarySizes;

impl Vocabulary for OrdinarySizes {
    fn name(&mut self, term: &Term) -> Option<Expr> {
        as_expression(term)
    }

    fn is_non_negative(&self, _: &Term) -> bool {
        true
    }
}

fn greatest(terms: &[Term]) -> Option<Expr> {
    terms.iter().filter_map(expression).reduce(|a, b| Expr::choose(Expr::less(a.clone(), b.clone()), b, a))
}

/// Is there an access to the buffer outside its first `size` bytes?
pub fn leaves(buffer: BufferId, size: Expr) -> Question {
    let offset = Expr::Field(0, Field::Offset);
    let end = Expr::binary(Operator::Add, offset.clone(), Expr::Field(0, Field::Size));
    Question::any_event(Binder::accesses_to(buffer)).and(Expr::any([Expr::less(offset, 0), Expr::less(size, end)]))
}

/// How many elements of so many bytes a buffer has: by its size, or else by how far the accesses seem to reach.
pub(super) fn likely_length(engine: &Engine, buffer: BufferId, bytes: u64) -> Expr {
    let size = engine.launch().sizes[buffer.index()].clone().filter(|size| expression(size).is_some());
    // Counts are seldom negative or huge, and at those values unsigned ones wrap.
    let is_count =
        |id: &ParameterId| matches!(engine.kernel().interface.parameter(*id).kind, ParameterKind::Integer(32..));
    let ordinary = engine.kernel().interface.parameter_ids().filter(is_count).filter_map(|id| {
        let range = engine.launch().parameters[id.index()].range();
        let [low, high] =
            [Expr::binary(Operator::LessEqual, 0, Expr::Parameter(id)), Expr::less(Expr::Parameter(id), 1 << 31)];
        (range.low <= 0 && range.high > 0).then(|| low.and(high))
    });
    let ends = || bounds_on_ends(engine.assuming(Expr::all(ordinary)).as_ref().unwrap_or(engine), buffer).ok();
    let ends = size.map(|size| vec![size]).or_else(ends).unwrap_or_default();
    greatest(&ends.iter().map(|end| end.div(&i128::from(bytes).into())).collect_vec()).unwrap_or(Expr::Integer(1 << 31))
}

/// A size in bytes, over the parameters and the launch, that is proved to hold every access to the buffer.
pub fn required_size(engine: &Engine, buffer: BufferId) -> Result<Expr, Unknown> {
    let size = greatest(&bounds_on_ends(engine, buffer)?).unwrap_or(Expr::Integer(0));
    match engine.decide(&leaves(buffer, size.clone()), Strategy::FULL) {
        Decision::Proved(_) => Ok(size),
        Decision::Unknown(unknown) | Decision::Pending(unknown) => Err(unknown),
        Decision::Refuted(counterexample) => {
            let event = &counterexample.events[0];
            let is_before = event.access.as_ref().is_some_and(|access| access.offset < 0);
            let reason = if is_before { UnknownReason::AccessBeforeStart } else { UnknownReason::UnboundedAccess };
            let unknown = Unknown::at(reason, &engine.kernel().site(event.site).location);
            Err(Unknown { candidate: Some(counterexample), ..unknown })
        }
    }
}

/// A few terms, the greatest of which seems to lie beyond the end of every access.
fn bounds_on_ends(engine: &Engine, buffer: BufferId) -> Result<Vec<Term>, Unknown> {
    let premises = engine.launch().premises();
    let mut ends = Vec::new();
    for event in &engine.summary(Precision::USUAL).events {
        let Some(access) = event.access().filter(|access| access.buffer == Some(buffer)) else { continue };
        let known = premises.and(&event.guard);
        let Ok(facts) = FactBase::new(known.conjuncts()) else { continue };
        let end = facts.simplify(&(&access.offset + access.footprint.size()), &mut TermMap::default());
        let Some(bound) = upper_bound(&end, &facts).filter(|bound| expression(bound).is_some()) else {
            return Err(Unknown::at(UnknownReason::UnboundedAccess, &engine.kernel().site(event.site).location));
        };
        ends.push((bound, end, known));
    }
    ends.sort_by_key(|(bound, ..)| std::cmp::Reverse(typical(bound)));
    let mut needed = Vec::new();
    for (bound, end, known) in ends {
        let is_enough = |size: &Term| solve::is_unsat(&known.and(&size.below(&end)), Effort::Algebra);
        if !needed.contains(&bound) && !needed.iter().any(is_enough) {
            needed.push(bound);
        }
    }
    Ok(needed)
}
