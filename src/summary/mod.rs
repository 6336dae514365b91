//! What one thread can do, as terms over its ids, the parameters and one counter per loop.
//!
//! [`summarise`] executes the model symbolically, merging paths where they meet, and lists its events.
//!
//! Claim: for each event that a thread executes, in a run that keeps to the summary's [`Reliance`]s and lemmas, there
//! is a [`SummaryEvent`] with values of the symbols under which its guard holds and its terms are right. The converse does
//! not hold, so a guard is never negated.
//!
//! `exec` owns control flow. It drives three parts that own the rest: `values`, `memory` and `sync`. `loops` works out
//! what holds at the head of a loop, and whatever is found goes to the `sink`. `writers` then relates loads to stores.

mod event;
mod exec;
mod instance;
mod loops;
mod memory;
mod monotonicity;
mod path;
mod preconditions;
mod reliance;
mod shadow;
mod simplify;
mod sink;
mod sync;
mod unwritten;
mod values;
mod writers;

pub use event::*;
pub use instance::{EventInstance, Instantiation};
pub use monotonicity::monotonicity;
pub use path::{Path, common_part};
pub use preconditions::preconditions;
pub use reliance::{Lemma, LemmaSet, Reliance};
pub use sync::{
    BarrierId, EndCondition, GhostSnapshot, LastBarrier, handed_over, ordered, ways_to_miss, ways_to_misuse,
};
pub use values::{Word, alias_facts, arithmetic, base, extent, null_facts, placed_base};
pub use writers::{Context, Execution, PartialProof, Traced, Writers, solve_for};

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::exec::Executor;
use self::memory::contents_symbol;
use self::path::Bypasses;
use self::sink::{Misplaced, Sink};
use self::sync::{Departure, SyncDomain};
use self::values::Valuation;
use crate::analysis::{Analysis, Criterion, Handovers, PointsTo};
use crate::budget::{Stage, timed};
use crate::ir::{BufferId, Flaw, Flaws, Location, Op, Site};
use crate::launch::SymbolicLaunch;
use crate::model::Kernel;
use crate::term::{Serial, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Precision {
    pub loads: Loads,
    pub loops: LoopPolicy,
    pub slice: Criterion,
    pub watched: Watched,
    /// Floats divide as IEEE 754 says, as they do on a host.
    pub divides_exactly: bool,
    /// Locks, flags and counters order global memory too, so that is not steady between barriers.
    pub hands_over: bool,
}

impl Precision {
    pub const USUAL: Self = Self {
        divides_exactly: false,
        hands_over: false,
        loads: Loads::RaceFree,
        loops: LoopPolicy::USUAL,
        slice: Criterion::AddressesAndTests,
        watched: Watched { flaws: Flaws::NONE, at_origin: Flaws::NONE },
    };
}

/// The flaws for which the model is instrumented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watched {
    pub flaws: Flaws,
    /// Those that must not even arise. That asks for more than the property does, and needs no invariant of a loop.
    pub at_origin: Flaws,
}

impl Watched {
    /// Indices are often computed before they are tested, whereas most shuffles have a source.
    pub fn usual(flaws: Flaws) -> Self {
        Self { flaws, at_origin: [Flaw::Stray].into_iter().filter(|flaw| flaws.contains(*flaw)).collect() }
    }

    /// With each flaw watched at the other place.
    pub fn elsewhere(self) -> Self {
        Self { at_origin: Flaw::ALL.into_iter().filter(|flaw| !self.at_origin.contains(*flaw)).collect(), ..self }
    }
}

/// What is known of a load from memory that other threads may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loads {
    Arbitrary,
    /// What follows from [`Lemma::RaceFreedom`].
    /// It looks for the writer of a place only where all threads read that place.
    RaceFree,
    /// The same, and the summary has what [`Writers`] needs to find the writer of any other.
    Traced,
    /// It reads what the launch began with. That may be wrong, so it only serves to find witnesses.
    Initial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopPolicy {
    pub unrolling: Unrolling,
    pub invariants: Invariants,
}

impl LoopPolicy {
    pub const USUAL: Self = Self { unrolling: Unrolling::Geometric, invariants: Invariants::Quick };
    pub const ROLLED: Self = Self { unrolling: Unrolling::Never, invariants: Invariants::Quick };
    pub const THOROUGH: Self = Self { unrolling: Unrolling::Short, invariants: Invariants::Thorough };
    const CLOSED_FORMS: Self = Self { unrolling: Unrolling::Never, invariants: Invariants::Skipped };
}

/// A loop is unrolled only when it is proved to end within the iterations made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unrolling {
    Never,
    /// Loops that shift or multiply their variable.
    Geometric,
    /// Every short loop.
    Short,
}

/// How hard the invariants of a loop that is not unrolled are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invariants {
    Skipped,
    Quick,
    Thorough,
}

#[derive(Default)]
pub struct Summary {
    pub events: Vec<SummaryEvent>,
    /// For each buffer, its size in bytes where the user, the input or the kernel gives it.
    pub sizes: Vec<Option<Term>>,
    pub unsupported: Vec<UnsupportedOp>,
    /// What the events take for granted, and a report must say.
    pub reliances: BTreeSet<Reliance>,
    /// What the events take for granted, and must be proved.
    pub lemmas: LemmaSet,
    /// Each holds if a thread breaks a promise or goes through a null pointer, and perhaps otherwise.
    pub breaches: Vec<Term>,
    /// Accesses and branches that are undefined whenever a thread gets there, each with its guard.
    pub undefined: Vec<(Location, Term)>,
    /// For each buffer, whether an access of unknown provenance may have been computed from its address.
    pub is_lost: Vec<bool>,
    /// Conditions on the launch, each of which would keep a loop's counter from wrapping.
    pub rooms: Vec<Term>,
    /// What was proved on the way.
    pub steps: Vec<ProofStep>,
    /// The operations that `Quantity::Operation` numbers.
    pub operations: Vec<Op>,
    /// As its precision says.
    pub hands_over: bool,
    /// The point of each version of memory whose writers can be traced.
    versions: FxHashMap<Serial, ProgramPoint>,
    /// The version that a launch leaves behind.
    last_version: Option<Serial>,
    /// Nothing but barriers that all threads of a group reach puts two threads in order.
    is_in_lock_step: bool,
    /// Each visit to a loop that was not unrolled.
    loops: FxHashMap<Serial, LoopSummary>,
    /// As [`crate::analysis::Uses`] has them.
    exposed_sites: Vec<Site>,
    handovers: Handovers,
    domains: Vec<SyncDomain>,
    departures: Vec<Departure>,
}

/// Something not understood. Nothing is proved unless no thread gets there.
#[derive(Clone)]
pub struct UnsupportedOp {
    pub name: String,
    pub location: Location,
    pub guard: Term,
}

/// A formula that was found unsatisfiable, and what that shows.
#[derive(Clone)]
pub struct ProofStep {
    pub claim: String,
    pub formula: Term,
}

/// A loop, at the iteration that `counter` names.
struct LoopSummary {
    counter: Term,
    /// What holds at the start of the iteration.
    head: Term,
    /// The iteration in which it is left.
    last: Term,
    continues: Term,
    leaves: Bypasses,
}

impl Summary {
    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether atomics may pass order from one thread to another.
    pub fn has_handovers(&self) -> bool {
        !self.handovers.releasing.is_empty()
    }

    /// So many bytes of global memory when the launch has ended. Only [`Loads::Traced`] gives a symbol for that.
    pub fn final_contents(&self, of: &Instantiation, buffer: BufferId, bytes: u64, offset: &Term) -> Option<Term> {
        Some(contents_symbol(of.launch, &of.kernel.interface, (buffer, self.last_version?), &[], bytes, offset))
    }
}

/// What is presumed of a loop's writes before they are seen. Each is checked afterwards.
#[derive(Clone, Copy, PartialEq)]
enum Optimism {
    /// They leave alone the pointers that private memory holds, too.
    KeepsPointers,
    TrustsPointsTo,
    None,
}

pub fn summarise(kernel: &Kernel, launch: &SymbolicLaunch, precision: Precision) -> Summary {
    timed(Stage::Summary, || {
        let reads = unwritten::doubtful_reads(kernel, launch, precision);
        let instrumented = shadow::instrument(kernel, precision.watched, &launch.overlaps, &reads.sites);
        let kernel = instrumented.as_ref().unwrap_or(kernel);
        let mut summary = execute(kernel, launch, precision, Optimism::KeepsPointers)
            .or_else(|Misplaced| execute(kernel, launch, precision, Optimism::TrustsPointsTo))
            .or_else(|Misplaced| execute(kernel, launch, precision, Optimism::None))
            .expect("no write is misplaced where pointers may point anywhere");
        simplify::events(&mut summary, kernel, &launch.premises());
        let of_pointers = reliance::of_pointers(&summary.events, &kernel.interface, &launch.overlaps);
        summary.reliances.extend(of_pointers.into_iter().chain(reads.proof.reliances));
        summary.steps.extend(reads.proof.steps);
        summary.lemmas = summary.lemmas | reads.proof.lemmas;
        summary
    })
}

fn execute(
    kernel: &Kernel,
    launch: &SymbolicLaunch,
    precision: Precision,
    optimism: Optimism,
) -> Result<Summary, Misplaced> {
    let points_to = if optimism == Optimism::None { PointsTo::anywhere(kernel) } else { PointsTo::of(kernel) };
    let analysis = Analysis::new(kernel, points_to, precision.slice, &launch.overlaps);
    let mut values = Valuation::new(kernel, launch, &analysis, precision);
    values.hindsight.keeps_pointers = optimism == Optimism::KeepsPointers;
    let mut sink = Sink::recording(&values);
    Executor::new(&mut values, &mut sink, precision.loops).run(&kernel.body);
    sink.finish(values)
}
