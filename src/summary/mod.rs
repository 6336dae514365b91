//! What one thread can do, as terms over its ids, the parameters and one counter per loop.
//!
//! [`summarise`] walks the model once and lists its events. The list over-approximates: for each event that
//! a thread executes there are values of the symbols under which its guard holds and its terms are right.

mod address;
mod arithmetic;
mod collective;
mod copies;
mod effects;
mod event;

mod join;
mod launch;
mod loops;
mod memory;
mod path;
mod phases;
mod plan;

mod symbols;
mod targets;
mod tickets;
mod walk;
mod word;

pub use address::base;
pub use event::*;
pub use launch::Launch;
pub use loops::ITERATIONS;
pub use path::{Miss, Path, either, factor};
pub use phases::{Channel, Origin, Origins, peer_lane};
pub use symbols::{Meaning, chosen_value, extent, loaded_from};

use crate::ir::{Action, BufferId, Location};
use crate::model::{Kernel, Statement, walk, walk_instructions};
use crate::term::{Role, Roles, Term};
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

/// A loop, at the iteration that `counter` names.
pub struct Repetition {
    pub counter: Term,
    /// What holds at the start of the iteration.
    pub head: Term,
    /// The iteration in which it is left.
    pub trips: Term,
    pub continues: Term,
    pub leaves: Term,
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

/// What the kernel assumes of the launch and the parameters before it does anything.
pub fn preconditions(kernel: &Kernel, launch: &Launch) -> Term {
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
    let is_given = |symbol: &Term| {
        matches!(symbol.role(), Some(Role::BlockSize | Role::GridSize | Role::ClusterSize | Role::Parameter))
    };
    let is_of_launch = |condition: &&Term| condition.symbols(Roles::ALL).iter().all(is_given);
    Term::all(walker.state.path.guard().conjuncts().iter().filter(is_of_launch).cloned())
}
