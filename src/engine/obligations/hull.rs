//! One event that covers many, so that unrolled copies are ruled out together.

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use super::formula::FIRST_OWN_ID;
use crate::summary::{Data, Detail, Ending, Event, Moment, Origin, Touch, factor};
use crate::term::{Interval, Role, Roles, Term};

/// Where more coefficients than this differ, only the range is kept.
const MOST_VARYING: usize = 3;

/// Accesses with equal keys can share a hull.
pub fn key(event: &Event) -> Option<impl Eq + std::hash::Hash + use<>> {
    let touch = event.touch()?;
    let has = [touch.texel.is_some(), touch.rank.is_some(), touch.token.is_some(), event.element.is_some()];
    Some((
        touch.buffer,
        touch.suspicion,
        [touch.reads, touch.writes, touch.may_only_read],
        touch.atomic,
        touch.made_by,
        has,
        touch.ending.as_ref().map(|ending| if let Ending::Group(tally, _) = ending { Some(*tally) } else { None }),
    ))
}

pub struct Hull {
    pub event: Event,
    /// The offsets have so little in common that only ranges and phases can tell it from another.
    pub is_loose: bool,
}

/// It is exact in what the key holds, and says nothing of sites, iterations and values.
pub fn hull(events: &[&Event]) -> Hull {
    let touches = events.iter().filter_map(|event| event.touch()).collect_vec();
    let mut widener = Widener { next_id: FIRST_OWN_ID, is_loose: false };
    let mut widen = |pick: &dyn Fn(&Touch) -> Option<&Term>| {
        widener.widen(&touches.iter().filter_map(|touch| pick(touch)).collect_vec())
    };
    let touch = Touch {
        offset: widen(&|touch| Some(&touch.offset)),
        size: widen(&|touch| Some(&touch.size)),
        rank: touches[0].rank.as_ref().map(|_| widen(&|touch| touch.rank.as_ref())),
        token: touches[0].token.as_ref().map(|_| widen(&|touch| touch.token.as_ref())),
        texel: touches[0]
            .texel
            .as_ref()
            .map(|_| std::array::from_fn(|axis| widen(&|touch| Some(&touch.texel.as_ref()?[axis])))),
        ending: touches[0].ending.as_ref().map(|ending| match ending {
            Ending::Group(tally, _) => Ending::Group(*tally, widen(&|touch| touch.ending.as_ref()?.group())),
            Ending::Other => Ending::Other,
        }),
        data: Data::Unknown,
        is_defined: Term::truth(true),
        ..*touches[0]
    };
    let phases = (0..events[0].phases.len()).map(|channel| {
        match events.iter().map(|event| &event.phases[channel]).all_equal_value() {
            Ok(origins) => origins.clone(),
            Err(_) => {
                let origins = events
                    .iter()
                    .flat_map(|event| event.phases[channel].iter())
                    .unique_by(|it| (it.barrier, &it.counters));
                origins.map(|origin| Origin { condition: Term::truth(true), ..origin.clone() }).collect()
            }
        }
    });
    // Tallies that differ say nothing of whether the addresses have much in common.
    let is_loose = widener.is_loose;
    let tally = |index| widener.widen(&events.iter().map(|event| &event.completed[index]).collect_vec());
    let completed = (0..events[0].completed.len()).map(tally).collect();
    widener.is_loose = is_loose;
    let event = Event {
        guard: factor(&events.iter().map(|event| event.guard.clone()).dedup().collect_vec()).0,
        phases: phases.collect(),
        awaited: widener.widen(&events.iter().map(|event| &event.awaited).collect_vec()),
        completed,
        moment: span(events),
        detail: Detail::Access(touch),
        ..events[0].clone()
    };
    Hull { event, is_loose: widener.is_loose }
}

/// The stretch of program order that the events lie in, if they are in the same loops.
fn span(events: &[&Event]) -> Option<Moment> {
    let moments: Vec<&Moment> = events.iter().map(|event| event.moment.as_ref()).collect::<Option<_>>()?;
    let counters = moments.iter().map(|moment| &moment.counters).all_equal_value().ok()?.clone();
    let (first, last) = moments.iter().map(|moment| *moment.positions.start()).minmax().into_option()?;
    Some(Moment { positions: first..=last, counters })
}

struct Widener {
    next_id: u64,
    is_loose: bool,
}

impl Widener {
    fn any_in(&mut self, range: Interval) -> Term {
        self.next_id += 1;
        Term::variable(Role::Choice, self.next_id, range)
    }

    /// A polynomial in which each coefficient that differs is a variable.
    fn widen(&mut self, terms: &[&Term]) -> Term {
        if terms.iter().all_equal() {
            return terms[0].clone();
        }
        let one = Term::from(1);
        let mut coefficients = IndexMap::<&Term, Vec<i128>>::new();
        for term in terms {
            term.parts()
                .chain([(&one, term.offset())])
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
