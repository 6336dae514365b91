//! Proves that a block or a cluster with a fixed size is free of races on shared memory and of deadlock, for every trip
//! count: by abstract interpretation of all its threads in one schedule. Start at [`explore`].
//!
//! Claim: if the exploration ends, then in every execution each arrival, expectation and copy counts towards the same
//! phase as here, each wait that passes does so on the same phase or a later one, and two accesses that were ordered
//! here are ordered there. If `may_deadlock` is false, every wait passes.
//!
//! Why: `objects` and `meetings` check at each operation that what the thread knows to be over already fixes its
//! phase. By induction on the first operation of an execution that fares otherwise, there is none. So one schedule
//! stands for all, as in Sharma, Bauer and Aiken's verifier for named barriers. No value is read from memory that the
//! launch writes, so a race changes no path. `search` covers every launch and trip count with finitely many states.
//!
//! `plan` says which parts of the code matter, `values` computes, `steps` runs a thread, and `knowledge` is the order.

mod accesses;
mod invariants;
mod knowledge;
mod lattice;
mod meetings;
mod objects;
mod plan;
mod search;
mod state;
mod steps;
mod values;

pub use search::explore;

use crate::ir::Location;
use crate::launch::ThreadIds;
use crate::replay::ExactFindings;
use crate::term::Term;

pub struct Exploration {
    pub findings: Result<ExactFindings, Halt>,
    /// The first few things that may be faults.
    pub suspicions: Vec<Suspicion>,
}

/// Why an exploration stopped short.
#[derive(Clone, Debug)]
pub enum Halt {
    OutOfWork,
    At(Doubt, Location),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Doubt {
    #[error("an arrival or a copy may come before the barrier's last phase has ended")]
    EarlySignal,
    #[error("a wait may begin two phases early, and then passes at once")]
    EarlyWait,
    #[error("a phase may get more arrivals or bytes than it expects")]
    Surplus,
    #[error("a phase may end before its bytes are expected")]
    LateExpectation,
    #[error("a barrier object may be used before it is initialised, or while it is")]
    Uninitialised,
    #[error("which threads meet at a barrier may depend on the schedule")]
    Partners,
    #[error("a barrier object is tested outside a loop that only waits for it")]
    Probe,
    #[error("synchronisation depends on a value that is not followed")]
    UnknownValue,
    #[error("an operation is not followed in a pipeline")]
    Operation,
}

/// Where replay should look.
#[derive(Clone)]
pub struct Suspicion {
    /// What held of the launch.
    pub facts: Term,
    /// Of the first cluster.
    pub threads: Vec<ThreadIds>,
}
