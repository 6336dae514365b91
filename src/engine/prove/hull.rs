//! One event that covers many, so that unrolled copies are ruled out together.
//!
//! Claim: whenever a thread executes one of the events, the hull's guard holds, and its new variables have values at
//! which its offset, footprint, rank, end and ghost counters are those of that event.
//!
//! Side conditions: the events have equal [`key`]s, and so agree in buffer, direction, atomicity and manner. Whoever
//! reads a hull must not use its site, iterations, element, data or kind of update, and `SummaryEvent::is_hull` says so.
//!
//! Why: the guard keeps only conjuncts that all have. Each differing coefficient becomes a variable of its own whose
//! range holds that of every event. The last barriers are those of all the events, with their conditions dropped, and
//! the position is a range; both are only ever used in ways that more alternatives weaken.

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use crate::summary::{
    Actor, Data, Detail, EndCondition, Footprint, GhostSnapshot, LastBarrier, MemoryAccess, Path, ProgramPoint,
    SummaryEvent, common_part,
};
use crate::term::{Interval, Quantity, Roles, Substitution, SymbolName, Term};

/// Where more coefficients than this differ, only the range is kept.
const MOST_VARYING: usize = 3;

/// Accesses with equal keys can share a hull.
pub fn key(event: &SummaryEvent) -> Option<impl Eq + std::hash::Hash + use<>> {
    let access = event.access()?;
    let is_asynchronous = matches!(access.actor, Actor::Stream(_));
    let has = [access.footprint.texel().is_some(), access.rank.is_some(), event.element.is_some(), is_asynchronous];
    let manner = (access.direction, access.may_only_read(), access.atomic, access.made_by, access.alignment.clone());
    Some((access.buffer, access.lost, manner, has, event.end().map(|end| end.gauge)))
}

pub struct Hull {
    pub event: SummaryEvent,
    /// The offsets have so little in common that only ranges and barriers can tell it from another.
    pub is_loose: bool,
}

impl Hull {
    pub fn of(events: &[&SummaryEvent]) -> Self {
        let has_one_nest = events.iter().map(|event| event.point.as_ref().map(|point| &point.counters)).all_equal();
        let aligned = events.iter().filter(|_| !has_one_nest).map(|event| with_counters_by_depth(event)).collect_vec();
        let events = &if has_one_nest { events.to_vec() } else { aligned.iter().collect() }[..];
        let mut widener = Widener::default();
        let access = cover_accesses(events, &mut widener);
        // Ghost counters that differ say nothing of whether the addresses have much in common.
        let is_loose = widener.is_loose;
        let event = SummaryEvent {
            lock: None,
            guard: common_part(&events.iter().map(|event| event.guard.clone()).dedup().collect_vec()),
            path: Path::start(),
            ghosts: cover_ghosts(events, &mut widener),
            point: span(events),
            is_hull: true,
            is_doomed: events.iter().any(|event| event.is_doomed),
            detail: Detail::Access(access),
            ..events[0].clone()
        };
        Self { event, is_loose }
    }
}

/// Gives the counters of different loops one name, so that like loops have a tight hull. A formula holds for some value
/// of a counter, whatever that is called, and such a hull has no place in program order to tie it to another's.
fn with_counters_by_depth(event: &SummaryEvent) -> SummaryEvent {
    let counters = event.point.iter().flat_map(|point| &point.counters).filter(|counter| counter.constant().is_none());
    let renamed = |(counter, depth): (&Term, u8)| {
        (counter.clone(), Term::variable(SymbolName::IterationAtDepth(depth), counter.range()))
    };
    let mut renaming = Substitution::of(counters.zip(0..=u8::MAX).map(renamed));
    event.mapped(&mut |term| renaming.apply(term))
}

fn cover_accesses(events: &[&SummaryEvent], widener: &mut Widener) -> MemoryAccess {
    let first = events[0].access().expect("only an access has a key");
    let mut widen = |pick: &dyn Fn(&SummaryEvent) -> Option<Term>| {
        let terms =
            events.iter().map(|event| pick(event).expect("events with one key have the same parts")).collect_vec();
        widener.widen(&terms.iter().collect_vec())
    };
    MemoryAccess {
        offset: widen(&|event| Some(event.access()?.offset.clone())),
        footprint: match first.footprint {
            Footprint::Bytes(_) => Footprint::Bytes(widen(&|event| Some(event.access()?.footprint.size()))),
            Footprint::Texel(_) => Footprint::Texel(std::array::from_fn(|axis| {
                widen(&|event| Some(event.access()?.footprint.texel()?[axis].clone()))
            })),
        },
        rank: first.rank.as_ref().map(|_| widen(&|event| event.access()?.rank.clone())),
        actor: match &first.actor {
            Actor::Stream(Some(end)) => {
                let beyond = widen(&|event| Some(event.end()?.beyond.clone()));
                Actor::Stream(Some(EndCondition { beyond, ..*end }))
            }
            other => other.clone(),
        },
        alignment: first.alignment.clone(),
        data: Data::Unknown,
        is_defined: Term::truth(true),
        update: first.update.as_ref().map(|(update, _)| (*update, None)),
        ..*first
    }
}

fn cover_ghosts(events: &[&SummaryEvent], widener: &mut Widener) -> GhostSnapshot {
    let mut ghosts = events[0].ghosts.clone();
    for (index, (_, value)) in ghosts.counters.iter_mut().enumerate() {
        *value = widener.widen(&events.iter().map(|event| &event.ghosts.counters[index].1).collect_vec());
    }
    for (index, (_, last)) in ghosts.last_barriers.iter_mut().enumerate() {
        let of_each = events.iter().map(|event| &event.ghosts.last_barriers[index].1);
        if !of_each.clone().all_equal() {
            let distinct = of_each.flat_map(|last| last.iter()).unique_by(|barrier| (barrier.id, &barrier.counters));
            *last = distinct.map(LastBarrier::unconditionally).collect();
        }
    }
    ghosts
}

/// The stretch of program order that the events lie in, if they are in the same loops.
fn span(events: &[&SummaryEvent]) -> Option<ProgramPoint> {
    let points: Vec<&ProgramPoint> = events.iter().map(|event| event.point.as_ref()).collect::<Option<_>>()?;
    let counters = points.iter().map(|point| &point.counters).all_equal_value().ok()?.clone();
    let (first, last) = points.iter().map(|point| *point.positions.start()).minmax().into_option()?;
    Some(ProgramPoint { positions: first..=last, counters })
}

#[derive(Default)]
struct Widener {
    variables: u32,
    is_loose: bool,
}

impl Widener {
    fn any_in(&mut self, range: Interval) -> Term {
        self.variables += 1;
        Term::variable(SymbolName::Havoc(Quantity::HullCoefficient(self.variables)), range)
    }

    /// A polynomial in which each coefficient that differs is a variable.
    fn widen(&mut self, terms: &[&Term]) -> Term {
        if terms.iter().all_equal() {
            return terms[0].clone();
        }
        let one = Term::from(1);
        let mut coefficients = IndexMap::<&Term, Vec<i128>>::new();
        for term in terms {
            term.monomials()
                .chain([(&one, term.constant_term())])
                .for_each(|(part, scale)| coefficients.entry(part).or_default().push(scale));
        }
        coefficients.values_mut().filter(|scales| scales.len() < terms.len()).for_each(|scales| scales.push(0));
        let (fixed, varying): (Vec<_>, Vec<_>) =
            coefficients.into_iter().partition(|(_, scales)| scales.iter().all_equal());
        let shared = Term::sum(0, fixed.iter().map(|(part, scales)| (*part, scales[0])));
        let is_awkward =
            |part: &Term| part.mentions(Roles::PER_THREAD) || part.atoms().any(|atom| atom.role().is_none());
        self.is_loose |= varying.len() > MOST_VARYING || varying.iter().any(|(part, _)| is_awkward(part));
        if varying.len() > MOST_VARYING {
            let rests = terms.iter().map(|term| *term - &shared).collect_vec();
            let unit = rests.iter().fold(0, |unit, rest| rest.known_divisor().gcd(&unit)).max(1);
            let range = rests.iter().map(Term::range).reduce(Interval::hull).unwrap_or(Interval::ALL);
            return shared + self.any_in(range.unscaled(unit)) * unit;
        }
        varying.into_iter().fold(shared, |sum, (part, scales)| {
            let (low, high) = scales.iter().copied().minmax().into_option().unwrap_or_default();
            let step = scales.iter().fold(0, |step, scale| (scale - low).gcd(&step));
            sum + (self.any_in(Interval::new(0, (high - low) / step)) * step + low) * part
        })
    }
}
