//! What an author takes for granted of a kernel's arguments: no size is negative, nothing wraps, and each stride covers
//! what lies inside it. The clauses are read off the addresses, and are guesses until they are proved to be enough.

use itertools::Itertools;

use super::clauses::{is_of_launch, parameters_in_use};
use super::strides::{covering_strides, parts_of_rows};
use crate::advice::sizes::{OrdinarySizes, upper_bound};
use crate::engine::Engine;
use crate::ir::Axis;
use crate::launch::as_expression;
use crate::question::{Expr, Operator, spell_condition};
use crate::solve::{self, Effort, FactBase, GuardContext};
use crate::summary::{MemoryAccess, Precision, Summary, SummaryEvent};
use crate::term::{Bounds, Role, Roles, Substitution, Term, TermKind, visit_all};

/// Wrapping to no more bits than this is the program's own. A number that is multiplied by a block of 1,024 threads
/// wraps in 22.
const LEAST_BITS: u32 = 21;
/// A clause that keeps a parameter below this leaves only toy launches.
const LEAST_SIZE: i128 = 16;
/// A product of so many sizes, each as large as this, still fits in 32 bits.
const USUAL_SIZE: i128 = 128;
const MOST_SIZES: usize = 4;
/// Of a 64-bit number. No memory is as large, and the prover needs room to spare.
const LARGEST_OFFSET: i128 = 1 << 56;

/// Of each kind.
const MOST_CLAUSES: usize = 12;

pub struct OrdinaryLaunch {
    /// Those that only keep a number from being negative or 0.
    pub signs: Vec<Expr>,
    pub relations: Vec<Expr>,
    /// Those of the relations that say that a stride covers what lies inside it.
    strides: Vec<Expr>,
    /// For the launches that satisfy them all.
    pub engine: Engine,
}

impl OrdinaryLaunch {
    /// Each round of clauses simplifies the addresses from which the next is read.
    pub fn of(engine: &Engine) -> Option<Self> {
        let summary = engine.summary(Precision::USUAL);
        let parameters = Some(inputs_in_use(engine, &summary)).filter(|it| !it.is_empty())?;
        let mut ordinary = Self {
            signs: Vec::new(),
            relations: Vec::new(),
            strides: Vec::new(),
            engine: engine.trying(Expr::Truth(true))?,
        };
        let at_least = |least| move |it: &Expr| Expr::binary(Operator::LessEqual, least, it.clone());
        let divisors = divisors(engine, &summary);
        let (positive, natural): (Vec<_>, Vec<_>) = parameters.iter().partition(|it| divisors.contains(it));
        let signs = positive.into_iter().map(at_least(1)).chain(natural.into_iter().map(at_least(0)));
        ordinary.signs = ordinary.narrow(signs.collect());
        let unread = unread_axes(engine, &summary);
        if let Some(narrowed) =
            (!unread.is_empty()).then(|| ordinary.engine.trying(Expr::all(unread.clone()))).flatten()
        {
            (ordinary.engine, ordinary.relations) = (narrowed, unread);
        }
        let is_in_use = |clause: &Expr| clause.contains(&|part| parameters.contains(part) || is_of_launch(part));
        let rooms = |engine: &Engine| engine.summary(Precision::USUAL).rooms.iter().map(in_round_numbers).collect();
        let narrow_wraps = |engine: &Engine| against_wrapping(engine, 32);
        let any_wraps = |engine: &Engine| against_wrapping(engine, 64);
        let mut add = |round: fn(&Engine) -> Vec<Term>| {
            let clauses = round(&ordinary.engine).into_iter().filter_map(|it| ordinary.spelt(&it)).filter(is_in_use);
            let added = ordinary.narrow(clauses.take(MOST_CLAUSES).collect());
            ordinary.relations.extend(added.iter().cloned());
            added
        };
        for round in [against_truncation, rooms, narrow_wraps, narrow_wraps, parts_of_rows] {
            add(round);
        }
        let strides = add(covering_strides);
        add(any_wraps);
        Some(Self { strides, ..ordinary })
    }

    /// The relations, with no room to spare in any stride. That asks more of the caller, and is far easier to prove with.
    /// A stride that stands alone is more likely a size.
    pub fn dense_relations(&self) -> Option<Vec<Expr>> {
        let tight = |clause: &Expr| match clause {
            Expr::Binary(Operator::LessEqual, inside, stride) if self.strides.contains(clause) && is_stride(stride) => {
                Expr::equal((**stride).clone(), (**inside).clone())
            }
            _ => clause.clone(),
        };
        Some(self.relations.iter().map(tight).collect())
            .filter(|dense| self.strides.len() > 1 && *dense != self.relations)
    }

    /// Gives those of the clauses that say something new, unless they leave no launch.
    fn narrow(&mut self, clauses: Vec<Expr>) -> Vec<Expr> {
        let launch = self.engine.launch();
        let mut known = launch.facts.clone();
        let mut is_new = |clause: &Expr| {
            let term = launch.evaluate(clause);
            let before = FactBase::of(&known);
            let after = FactBase::of(&known.and(&term));
            let is_toy = |it: &Term| after.range(it).high < LEAST_SIZE.min(before.range(it).high);
            let is_open = before.simplify(&term, &mut Default::default()).constant().is_none()
                && !term.symbols(Role::Parameter).iter().any(is_toy)
                && !rules_out_large_sizes(&term, &before);
            if is_open {
                known = known.and(&term);
            }
            is_open
        };
        let new = clauses.into_iter().filter(|it| is_new(it)).collect_vec();
        let narrowed = (!new.is_empty()).then(|| self.engine.trying(Expr::all(new.clone()))).flatten();
        narrowed.map_or(Vec::new(), |narrowed| {
            self.engine = narrowed;
            new
        })
    }

    /// In the terms of whoever can bring it about.
    fn spelt(&self, condition: &Term) -> Option<Expr> {
        let clause = spell_condition(condition, &mut OrdinarySizes)?;
        let Some(host) = self.engine.host() else { return Some(clause) };
        let launch = self.engine.launch();
        let term = launch.evaluate(&host.in_own_terms(&clause));
        let term = GuardContext::new(&Term::truth(true), &launch.facts).ok()?.simplify(&term);
        spell_condition(&as_multiple(&term).unwrap_or(term), &mut OrdinarySizes)
            .filter(|clause| host.can_bring_about(clause))
    }
}

/// It may be in bytes, and divided by those of an element.
fn is_stride(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(Operator::Div, bytes, unit) => is_stride(bytes) && matches!(**unit, Expr::Integer(_)),
        _ => matches!(expr, Expr::Parameter(_)),
    }
}

/// A stride that is guessed wrongly gives a clause that holds only while one of its sizes is next to nothing.
fn rules_out_large_sizes(clause: &Term, known: &FactBase) -> bool {
    let sizes = clause.symbols(Role::Parameter).into_iter().filter(|it| known.range(it).high >= USUAL_SIZE);
    let are_large = Term::all(sizes.map(|size| Term::from(USUAL_SIZE).at_most(&size)));
    clause.symbols(Role::Parameter).len() <= MOST_SIZES && solve::is_unsat(&clause.and(&are_large), Effort::Algebra)
}

/// That a size, rounded up to whole tiles, is no larger, in the words that its author would use.
fn as_multiple(condition: &Term) -> Option<Term> {
    let size = condition.symbols(Roles::ALL).into_iter().exactly_one().ok()?;
    let tiles = condition.operands().first()?.atoms().find(|it| matches!(it.kind(), TermKind::Div | TermKind::Mod))?;
    let is_multiple = size.modulo(&tiles.operands()[1].constant()?.into()).is_zero();
    let differs = size.non_negative().and(&!condition.equals(&is_multiple));
    solve::is_unsat(&differs, Effort::Algebra).then_some(is_multiple)
}

/// The guard of each event that a property may depend on, and its offset if it has one. Where a buffer is only read
/// and has no size, none does.
fn telling_events(summary: &Summary) -> impl Iterator<Item = (&Term, Option<&Term>)> {
    let writes = summary.events.iter().filter_map(SummaryEvent::access).filter(|it| it.direction.writes());
    let written = writes.map(|it| it.buffer).unique().collect_vec();
    let matters = move |access: &MemoryAccess| {
        written.contains(&access.buffer) || access.buffer.is_none_or(|it| summary.sizes[it.index()].is_some())
    };
    let events = summary.events.iter().filter(move |event| event.access().is_none_or(&matters));
    events.map(|event| (&event.guard, event.access().map(|it| &it.offset))).unique()
}

fn terms_of(summary: &Summary) -> impl Iterator<Item = &Term> {
    telling_events(summary).flat_map(|(guard, offset)| offset.into_iter().chain([guard]))
}

/// The integers that the caller chooses, and on which those events, the sizes or the grid depend.
pub(super) fn inputs_in_use(engine: &Engine, summary: &Summary) -> Vec<Expr> {
    let mut used = Axis::ALL.map(Expr::GridSize).to_vec();
    visit_all(terms_of(summary).chain(summary.sizes.iter().flatten()), Role::Parameter.into(), |part| {
        used.extend(as_expression(part));
    });
    let used = used.iter().map(|it| engine.host().map_or(it.clone(), |host| host.in_own_terms(it))).collect_vec();
    let chosen = parameters_in_use(engine, summary).into_iter();
    chosen.filter(|input| used.iter().any(|it| it.contains(&|part| part == input))).collect()
}

/// The parameters that something is divided by.
fn divisors(engine: &Engine, summary: &Summary) -> Vec<Expr> {
    let mut found = Vec::new();
    visit_all(terms_of(summary).chain([&engine.launch().facts]), Role::Parameter.into(), |part| {
        if let (TermKind::Div | TermKind::Mod, [_, divisor]) = (part.kind(), part.operands()) {
            found.extend(divisor.atoms().filter_map(as_expression));
        }
    });
    found
        .iter()
        .map(|it| engine.host().map_or(it.clone(), |host| host.in_own_terms(it)))
        .map(without_wrapping)
        .collect()
}

fn without_wrapping(expr: Expr) -> Expr {
    if let Expr::Binary(Operator::Wrap, value, _) = expr { *value } else { expr }
}

/// What is wrapped in the terms, innermost first, each with the most that fits even if it is read as signed.
pub(super) fn wrapped_parts<'t>(terms: impl IntoIterator<Item = &'t Term>) -> Vec<(Term, i128)> {
    let mut parts = Vec::new();
    visit_all(terms, Roles::ALL, |part| {
        let Some(modulus) = part.modulus().filter(|it| *it > 1 << LEAST_BITS) else { return };
        let value = &part.operands()[0];
        let is_multiplier = |atom: &Term| atom.is_low_bits_of_multiplier();
        let products = value.atoms().filter(|it| it.kind() == TermKind::Div).map(|it| &it.operands()[0]);
        let mut dividends = products.filter_map(|it| Some(it.split_by(it.atoms().find(|it| is_multiplier(it))?).0));
        if !is_multiplier(part) && value.as_multiplier(modulus.ilog2()).is_none() {
            parts.push((
                dividends.next().unwrap_or(value.clone()),
                if modulus > 1 << 32 { LARGEST_OFFSET } else { modulus / 2 - 1 },
            ));
        }
    });
    parts
}

/// That the host's caller asks for no threads along an axis whose id the kernel does not use.
fn unread_axes(engine: &Engine, summary: &Summary) -> Vec<Expr> {
    let Some(host) = engine.host() else { return Vec::new() };
    let unread = engine.launch().ids_with_sizes().filter(|(id, _)| !terms_of(summary).any(|term| term.contains(id)));
    let sizes = unread.filter_map(|(_, size)| Some(host.in_own_terms(&as_expression(size)?)));
    sizes
        .filter(|size| matches!(size, Expr::Parameter(_)) && host.can_bring_about(size))
        .map(|it| Expr::equal(it, 1))
        .collect()
}

/// A bound that holds for every size of block is easier to read, and to meet.
fn in_round_numbers(room: &Term) -> Term {
    let largest = room.symbols(Role::BlockSize).into_iter().map(|size| (size.clone(), size.range().high.into()));
    if room.mentions(Role::GridSize) { room.clone() } else { Substitution::of(largest).apply(room) }
}

/// A host narrows its sizes as it passes them.
fn against_truncation(engine: &Engine) -> Vec<Term> {
    let parts = wrapped_parts([&engine.launch().facts]).into_iter().filter(|_| engine.host().is_some());
    parts.map(|(value, most)| value.at_most(&most.into())).collect()
}

/// Of numbers of at most so many bits.
fn against_wrapping(engine: &Engine, bits: u32) -> Vec<Term> {
    let summary = engine.summary(Precision::USUAL);
    let mut bounds = Vec::new();
    for (guard, offset) in telling_events(&summary) {
        let mut parts = wrapped_parts(offset.into_iter().chain([guard]));
        parts.retain(|(_, most)| *most < 1 << bits);
        let Some(reach) = (!parts.is_empty()).then(|| Extents::under(engine, guard)) else { continue };
        bounds.extend(parts.into_iter().filter_map(|(value, most)| {
            let value = as_if_unwrapped(&value);
            let greatest = reach.greatest(&value)?;
            // A test of the wrapped number itself does not keep it from wrapping, and the size of the launch must.
            let is_own_test = guard.conjuncts().iter().any(|test| as_if_unwrapped(test) == value.at_most(&greatest));
            let by_launch = is_own_test.then(|| Extents::under(engine, &Term::truth(true)).greatest(&value));
            let greatest = by_launch.flatten().filter(|it| it.constant().is_none()).unwrap_or(greatest);
            let sizes = Term::sum(0, greatest.monomials().filter(|(_, scale)| *scale > 0));
            Some(
                sizes.at_most(
                    &(if most == LARGEST_OFFSET { most } else { most - greatest.constant_term().max(0) }).into(),
                ),
            )
        }));
    }
    let degree = |bound: &Term| bound.operands().iter().flat_map(Term::monomials).map(|it| it.0.factors().len()).max();
    bounds.into_iter().unique().sorted_by_key(|bound| std::cmp::Reverse(degree(bound))).collect()
}

/// How large the terms of one event get.
pub(super) struct Extents {
    /// What the kernel tests.
    tested: FactBase,
    pub all: FactBase,
}

impl Extents {
    /// It leaves out the bounds that say only that something does not overflow, which would make any other look large.
    pub fn under(engine: &Engine, guard: &Term) -> Self {
        let is_huge = |test: &Term| test.operands().first().is_some_and(|sum| sum.constant_term().abs() >= 1 << 30);
        let tests = Term::all(guard.conjuncts().iter().map(as_if_unwrapped).filter(|test| !is_huge(test)));
        Self { tested: FactBase::of(&tests), all: FactBase::of(&engine.launch().premises().and(&tests)) }
    }

    /// What the kernel tests an id against says more than the size of the launch does.
    pub fn greatest(&self, term: &Term) -> Option<Term> {
        let is_by_type = |bound: &Term| bound.constant().is_some() || bound.monomials().any(|it| it.1 > 1 << 15);
        let bound =
            upper_bound(term, &self.tested).filter(|it| !is_by_type(it)).or_else(|| upper_bound(term, &self.all))?;
        // An even index below an even size is two short of it.
        let unit = Term::from(term.known_divisor().clamp(1, 1 << 8));
        let excess = self.all.simplify(&bound.modulo(&unit), &mut Default::default()).constant();
        Some(bound - excess.unwrap_or(0))
    }
}

pub(super) fn as_if_unwrapped(term: &Term) -> Term {
    let mut wraps = Vec::new();
    visit_all([term], Roles::PER_THREAD, |part| {
        wraps.extend(part.modulus().filter(|it| *it > 1 << LEAST_BITS).map(|_| part.clone()));
    });
    wraps.iter().rev().fold(term.clone(), |term, wrap| term.replace(wrap, &wrap.operands()[0]))
}
