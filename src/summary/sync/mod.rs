//! Synchronisation: what puts one event before another. Each mechanism is a row of one table, in a file of its own.
//!
//! A kind of synchronisation that has no row gives no order in a proof, and makes a thread forget nothing. That is
//! sound, since a kernel that needs it is then never proved free of races. A row cannot add order without saying what
//! must be forgotten, so the two stay in step.

mod barriers;
mod copy_groups;
mod copy_tokens;
mod ghost;
mod handovers;
mod program_order;

pub use barriers::{
    BarrierCrossing, BarrierId, Departure, LastBarrier, LoopBarriers, SyncDomain, domains, extend_async_lifetimes,
    participants, ways_to_miss, ways_to_misuse,
};
pub use ghost::{EndCondition, GhostCounter, GhostSnapshot, GhostState};
pub use handovers::handed_over;

use super::sink::Sink;
use super::values::{Valuation, Word};
use super::{Actor, EventInstance, LemmaSet, MemoryAccess, Path};
use crate::ir::{Instruction, Space, SyncKind};
use crate::question::{Approximation, Classified};
use crate::term::Term;

const MECHANISMS: &[Mechanism] = &[barriers::MECHANISM, copy_groups::MECHANISM, copy_tokens::MECHANISM];

pub struct Mechanism {
    /// It is told of the instructions of this kind.
    kind: SyncKind,
    /// Its ghost state. Each counter starts at 0, loops and joins treat it as they do a variable of the kernel, and
    /// every event has its value.
    counters: &'static [GhostCounter],
    /// What one of its instructions does to the ghost state.
    execute: fn(&mut SyncStep, &Instruction) -> SyncResult,
    /// What a thread must forget at each of them.
    forgets: Forgets,
    /// A condition under which it puts one of two events before the other.
    orders: fn(EventInstance, EventInstance) -> Term,
    /// What `orders` is right only with.
    lemmas: LemmaSet,
}

/// Which memory other threads may have changed, in a way that is no race, once a thread has synchronised.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Forgets {
    Nothing,
    AllButPrivate,
}

/// The thread, as a mechanism sees it at one instruction.
pub struct SyncStep<'s, 'a> {
    pub values: &'s mut Valuation<'a>,
    pub ghosts: &'s mut GhostState,
    pub path: &'s Path,
    pub sink: &'s mut Sink,
}

#[derive(Default)]
pub struct SyncResult {
    /// The instruction's result, where the mechanism knows it.
    pub value: Option<Word>,
    /// When the read and the write of a copy are over.
    pub read_end: Option<EndCondition>,
    pub write_end: Option<EndCondition>,
}

fn mechanisms(kinds: &[SyncKind]) -> impl Iterator<Item = &'static Mechanism> {
    MECHANISMS.iter().filter(|mechanism| kinds.contains(&mechanism.kind))
}

pub fn execute(step: &mut SyncStep, instruction: &Instruction) -> SyncResult {
    let mechanism = mechanisms(instruction.action.synchronisation().as_slice()).next();
    mechanism.map(|mechanism| (mechanism.execute)(step, instruction)).unwrap_or_default()
}

/// In code that synchronises in these ways.
pub fn forgets(kinds: &[SyncKind]) -> Forgets {
    mechanisms(kinds).map(|mechanism| mechanism.forgets).max().unwrap_or(Forgets::Nothing)
}

/// Whether one event happens before the other, or the two are one; and which of the `granted` lemmas that uses.
pub fn ordered(
    a: EventInstance,
    b: EventInstance,
    approximation: Approximation,
    granted: LemmaSet,
) -> (Term, LemmaSet) {
    if approximation == Approximation::Over {
        // Synchronisation that has no mechanism may order any pair.
        return (Term::truth(true), LemmaSet::NONE);
    }
    if may_lack_fence(a, b) || may_lack_fence(b, a) {
        return (Term::truth(false), LemmaSet::NONE);
    }
    let mut ways = vec![program_order::orders(a, b)];
    let mut used = LemmaSet::NONE;
    for mechanism in MECHANISMS.iter().filter(|mechanism| granted.covers(mechanism.lemmas)) {
        let way = (mechanism.orders)(a, b);
        if !way.is_false() {
            used = used | mechanism.lemmas;
            ways.push(way);
        }
    }
    (Term::any(ways), used)
}

/// No mechanism here follows proxy fences, so none may order such a pair. A hull has the site of just one of its events.
fn may_lack_fence(write: EventInstance, copy: EventInstance) -> bool {
    let exposed = &write.of.summary.exposed_sites;
    let is_shared = |buffer| write.of.kernel.interface.buffer(buffer).space == Space::Shared;
    let is_plain = |it: &MemoryAccess| {
        it.direction.writes() && matches!(it.actor, Actor::Thread) && it.buffer.is_none_or(is_shared)
    };
    let is_exposed = exposed.contains(&copy.event.site) || copy.event.is_hull && copy.event.is_asynchronous();
    !exposed.is_empty() && is_exposed && write.event.access().is_some_and(is_plain)
}
