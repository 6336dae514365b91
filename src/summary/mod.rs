//! What one thread can do, as terms over its ids, the parameters and one counter per loop.
//!
//! [`summarise`] walks the model once and lists its events. The list over-approximates: for each event that
//! a thread executes there are values of the symbols under which its guard holds and its terms are right.

mod address;
mod arithmetic;
mod collective;
mod copies;
mod distances;
mod effects;
mod event;
mod join;
mod launch;
mod loops;
mod memory;
mod null;
mod path;
mod phases;
mod plan;
mod reliance;
mod symbols;
mod targets;
mod tickets;
mod walk;
mod word;

pub use address::base;
pub use event::*;
pub use launch::Launch;
pub use loops::ITERATIONS;
pub use null::null_facts;
pub use path::{Detours, Miss, Path, either, factor};
pub use phases::{Channel, Origin, Origins, peer_lane};
pub use reliance::Reliance;
pub use symbols::{Meaning, chosen_value, extent, loaded_from};

use std::collections::BTreeSet;

use crate::ir::{Action, BufferId, Location};
use crate::model::{Kernel, Statement, walk, walk_instructions};
use crate::term::{Rewriter, Role, Roles, Term};
use crate::time::{Limits, Stage, timed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub loads: Loads,
    pub unrolling: Unrolling,
    /// Whether to work out what is loaded and stored even where no address depends on it.
    pub values: bool,
}

impl Options {
    const PLAIN: Self = Self { loads: Loads::Arbitrary, unrolling: Unrolling::Never, values: false };
}

/// What is known of a load from memory that other threads may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loads {
    Arbitrary,
    /// What follows if there is no race and no divergence.
    RaceFree,
    /// It reads what the launch began with. That may be wrong, so it only serves to find witnesses.
    Initial,
}

/// A loop is unrolled only when it is proved to end within the iterations made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unrolling {
    Never,
    /// Loops that shift or multiply their variable.
    Geometric,
    /// Every short loop. Invariants get more effort too.
    Short,
}

#[derive(Default)]
pub struct Summary {
    pub events: Vec<Event>,
    pub loops: Vec<Repetition>,
    pub channels: Vec<Channel>,
    /// The sizes in bytes that the kernel itself gives.
    pub sizes: Vec<(BufferId, Term)>,
    pub gaps: Vec<Gap>,
    pub departures: Vec<Departure>,
    /// What the events take for granted.
    pub reliances: BTreeSet<Reliance>,
    /// Each holds if a thread breaks a promise or goes through a null pointer, and perhaps otherwise.
    pub breaches: Vec<Term>,
    /// Accesses and branches that are undefined whenever a thread gets there, each with its guard.
    pub undefined: Vec<(Location, Term)>,
    /// For each buffer, whether an access with no known buffer may have been computed from its address.
    pub is_lost: Vec<bool>,
    /// It holds only if the kernel is free of races and of divergence.
    pub leans_on_races: bool,
    /// Whether there is a loop that was not unrolled.
    pub has_loops: bool,
    /// The formulas that were found unsatisfiable on the way, each with what that shows.
    pub lemmas: Vec<(String, Term)>,
    pub meanings: rustc_hash::FxHashMap<(Role, u64), Meaning>,
}

/// Something not understood. Nothing is proved unless no thread gets there.
pub struct Gap {
    pub name: String,
    pub location: Location,
    pub guard: Term,
}

/// A point at which a thread may turn towards its end, while others of its group go on to a barrier.
pub struct Departure {
    pub moment: Moment,
    /// What stands for the counters of the moment in the other fields.
    pub iterations: Vec<Term>,
    pub guard: Term,
    pub phases: Vec<Origins>,
}

/// A loop, at the iteration that `counter` names.
pub struct Repetition {
    pub counter: Term,
    /// What holds at the start of the iteration.
    pub head: Term,
    /// The iteration in which it is left.
    pub trips: Term,
    pub continues: Term,
    pub leaves: Detours,
}

/// `None` if the limits ran out.
pub fn summarise(kernel: &Kernel, launch: &Launch, options: Options, limits: &Limits) -> Option<Summary> {
    timed(Stage::Summary, || {
        let attempt = |targets| {
            let plan = plan::Plan::new(kernel, launch, targets, options);
            walk::Walker::new(kernel, launch, &plan, options, limits).run()
        };
        // The walk checks where each pointer was expected to point, and gives up on a surprise.
        attempt(targets::Pointers::of(kernel)).or_else(|| attempt(targets::Pointers::anywhere(kernel)))
    })
}

/// For each of the kernel's values, whether it can reach an address or a test that matters.
pub fn deciding_values(kernel: &Kernel, launch: &Launch) -> Vec<bool> {
    plan::Plan::new(kernel, launch, targets::Pointers::of(kernel), Options::PLAIN).needed
}

/// What the kernel assumes before it does anything, as conditions on the launch and the parameters.
pub struct Preconditions {
    pub of_launch: Term,
    /// Every thread makes these promises, so they hold of the first thread and of the last.
    pub of_threads: Term,
}

pub fn preconditions(kernel: &Kernel, launch: &Launch) -> Preconditions {
    let guard = preamble_guard(kernel, launch);
    let given = Roles::of(&[Role::BlockSize, Role::GridSize, Role::ClusterSize, Role::Parameter]);
    let over = |roles: Roles| {
        let is_among = |symbol: &Term| symbol.role().is_some_and(|role| roles.meets(role.into()));
        let speaks_only_of_them = |condition: &&Term| condition.symbols(Roles::ALL).iter().all(is_among);
        Term::all(guard.conjuncts().iter().filter(speaks_only_of_them).cloned())
    };
    let of_any_thread = over(given | Roles::of(&[Role::ThreadId, Role::BlockId]));
    let ids = launch.tid.iter().zip(&launch.block).chain(launch.bid.iter().zip(&launch.grid));
    let at = |id_of: fn(&Term) -> Term| {
        Rewriter::of(ids.clone().map(|(id, size)| (id.clone(), id_of(size)))).apply(&of_any_thread)
    };
    Preconditions { of_launch: over(given), of_threads: at(|_| 0.into()).and(&at(|size| size - 1)) }
}

/// What holds of a thread after the statements that only compute, load and assume.
fn preamble_guard(kernel: &Kernel, launch: &Launch) -> Term {
    let is_preamble = |statement: &&Statement| {
        let mut is_inert = true;
        walk(std::slice::from_ref(*statement), &mut |inner| {
            is_inert &= match inner {
                Statement::Do(it) => {
                    matches!(it.action, Action::Compute(..) | Action::Assume(_) | Action::Size(..) | Action::Load(_))
                }
                _ => !matches!(inner, Statement::Loop(_) | Statement::Return),
            }
        });
        is_inert
    };
    let body = &kernel.body[..kernel.body.iter().take_while(is_preamble).count()];
    let mut assumes = false;
    walk_instructions(body, &mut |instruction| assumes |= matches!(instruction.action, Action::Assume(_)));
    if !assumes {
        return Term::truth(true);
    }
    let preamble = Kernel { interface: kernel.interface.clone(), values: kernel.values.clone(), body: body.to_vec() };
    let (options, limits) = (Options::PLAIN, Limits::default());
    let plan = plan::Plan::new(&preamble, launch, targets::Pointers::anywhere(&preamble), options);
    let mut walker = walk::Walker::new(&preamble, launch, &plan, options, &limits);
    if !walker.body(&preamble.body) {
        return Term::truth(false);
    }
    walker.state.path.guard().clone()
}
