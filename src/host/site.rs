//! The launches in a host's summary, as terms over its inputs and the counters of its loops.

use itertools::Itertools;

use super::buffer_of;
use super::pointers::Placement;
use crate::analysis::Criterion;
use crate::ir::{HostLog, LaunchWords, Location, Parameter, Site};
use crate::launch::{self, AssumedLaunch, SymbolicLaunch};
use crate::model::Kernel;
use crate::solve::{self, Effort, GuardContext, SatResult};
use crate::summary::{self, Data, Loads, Precision, SummaryEvent};
use crate::term::Term;

/// A block with more shapes than this stays symbolic.
const MOST_BLOCKS: usize = 8;

#[derive(Clone)]
pub struct LaunchSite {
    pub location: Location,
    /// Of the store of each word.
    pub stores: Vec<Site>,
    /// Holds if the host makes the launch.
    pub guard: Term,
    /// As [`LaunchWords`] orders them.
    pub words: Vec<Term>,
    /// The address and the size of each allocation.
    pub allocations: Vec<(Term, Term)>,
    pub placements: Vec<Placement>,
    /// Some pointer could not be traced to where it came from.
    pub has_lost_pointer: bool,
}

/// The host is one thread.
fn single_thread(model: &Kernel) -> Result<SymbolicLaunch, String> {
    let assumed = AssumedLaunch { block: Some([1; 3]), grid: Some([1; 3]), ..AssumedLaunch::default() };
    launch::resolve(model, &assumed, summary::preconditions).map_err(|cause| cause.to_string())
}

pub fn sites(model: &Kernel, kernel: &Kernel, launches: HostLog) -> Result<Vec<LaunchSite>, String> {
    let precision =
        Precision { loads: Loads::Arbitrary, slice: Criterion::AllValues, divides_exactly: true, ..Precision::USUAL };
    let summary = summary::summarise(model, &single_thread(model)?, precision);
    if let Some(op) = summary.unsupported.iter().find(|op| !solve::is_unsat(&op.guard, Effort::ShortSmt)) {
        return Err(format!("{} at {} is not understood", op.name, op.location));
    }
    let stores_to = |log| {
        let buffer = buffer_of(model, log);
        summary
            .events
            .iter()
            .filter(move |event| event.access().is_some_and(|it| it.buffer.is_some() && it.buffer == buffer))
    };
    let allocations = stores_to(HostLog::Allocations).filter_map(|event| scalars(event).collect_tuple());
    let allocations = allocations.map(|(bytes, address)| (address, bytes)).collect_vec();
    let is_passed = |it: &&Parameter| it.position.is_some() && !it.name.ends_with(Parameter::BOX);
    let count = LaunchWords::PARAMETERS + kernel.interface.parameters.iter().filter(is_passed).count();
    let stores = stores_to(launches).collect_vec();
    let mut sites = Vec::new();
    for run in stores.chunk_by(|_, next| next.access().is_some_and(|it| it.offset.constant() != Some(0))) {
        let location = model.site(run[0].site).location.clone();
        let is_defined = run.iter().filter_map(|event| event.access()).map(|access| access.is_defined.clone());
        let guard = Term::all(run.iter().map(|event| event.guard.clone()).chain(is_defined));
        let words = run.iter().flat_map(|event| scalars(event)).collect_vec();
        let stores = run.iter().map(|event| event.site).collect();
        let allocations = allocations.clone();
        let site =
            LaunchSite { location, stores, guard, words, allocations, placements: Vec::new(), has_lost_pointer: false };
        match site.given(&Term::truth(true)) {
            Some(site) if site.words.len() != count => {
                return Err(format!("the arguments of the launch at {} are not understood", site.location));
            }
            possible => sites.extend(possible),
        }
    }
    Ok(sites)
}

fn scalars(event: &SummaryEvent) -> impl Iterator<Item = Term> {
    let scalars = match event.access().map(|access| &access.data) {
        Some(Data::Scalars(scalars)) => &scalars[..],
        _ => &[],
    };
    scalars.iter().map(|(value, _)| value.clone())
}

impl LaunchSite {
    /// Those of its launches of which the condition holds, with its terms simplified. `None` if there are none.
    pub fn given(&self, condition: &Term) -> Option<Self> {
        let guard = self.guard.and(condition);
        let mut context = GuardContext::new(&Term::truth(true), &guard).ok()?;
        let mut site = self.mapped(&mut |term| context.simplify(term));
        site.guard = context.guard;
        (!solve::satisfy(&site.guard, Effort::ShortSmt).is_unsat()).then_some(site)
    }

    /// With each term but the guard replaced.
    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        let place = |it: &Placement| Placement { offset: map(&it.offset), ..it.clone() };
        Self {
            placements: self.placements.iter().map(place).collect(),
            words: self.words.iter().map(&mut *map).collect(),
            allocations: self.allocations.iter().map(|(address, bytes)| (address.clone(), map(bytes))).collect(),
            ..self.clone()
        }
    }
}

/// One site for each shape of the block, if there are few. A fixed block makes most proofs far easier.
pub fn by_block(site: LaunchSite) -> Vec<LaunchSite> {
    let block = &site.words[LaunchWords::BLOCK..][..3];
    let mut shapes = Vec::<[i128; 3]>::new();
    let is = |shape: &[i128; 3]| Term::all(block.iter().zip(shape).map(|(term, size)| term.equals(&(*size).into())));
    while block.iter().any(|size| size.constant().is_none()) && shapes.len() <= MOST_BLOCKS {
        match solve::satisfy(&site.guard.and(&!Term::any(shapes.iter().map(is))), Effort::ShortSmt) {
            SatResult::Sat(solution) => shapes.push([0, 1, 2].map(|axis| solution.value(&block[axis]))),
            SatResult::Unsat => {
                let fixed = shapes.iter().sorted().filter_map(|shape| {
                    let mut fixed = site.given(&is(shape))?;
                    fixed.words.splice(LaunchWords::BLOCK..LaunchWords::BLOCK + 3, shape.map(Term::from));
                    Some(fixed)
                });
                return fixed.collect();
            }
            SatResult::Unknown(_) => break,
        }
    }
    vec![site]
}
