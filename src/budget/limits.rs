//! The table of limits on work. Limits on the size of a term or a table stand beside the code that they bound.
//!
//! `docs/figures.md` says what they were tuned on. Changing one can cost or gain a verdict, but cannot make one wrong.

/// About a second of one core.
pub const SECOND: u64 = 2_000_000;

// Rates of exchange, by which a unit takes about as long in each stage.

pub const WORK_PER_SMT_RESOURCE: u64 = 2;
/// For making Z3's context, which takes as long as most short queries.
pub const WORK_PER_SMT_CALL: u64 = 12_000;
pub const REPLAY_STEPS_PER_WORK: u64 = 6;
pub const GATES_PER_WORK: u64 = 40;
pub const WORK_PER_EVENT: u64 = 3;

// The algebra, for one formula.

#[derive(Clone, Copy)]
pub struct AlgebraLimits {
    pub work: u64,
    /// How deep case splits nest.
    pub depth: u32,
    /// The work of the search for a solution that comes first.
    pub search: u64,
}

/// For each `solve::Effort`.
pub const ALGEBRA: [AlgebraLimits; 4] = [
    AlgebraLimits { work: 12_000, depth: 4, search: 1_000 },
    AlgebraLimits { work: 400_000, depth: 16, search: 6_000 },
    AlgebraLimits { work: 400_000, depth: 16, search: 6_000 },
    AlgebraLimits { work: 3_000_000, depth: 24, search: 60_000 },
];
/// For finding a small solution: at first, and before Z3 is asked.
pub const SOLUTION_SEARCH: [u64; 2] = [10_000, 60_000];
/// For making smaller a solution that local search found.
pub const SHRINKING: u64 = 4_000;
/// For extending a solution to whole tables.
pub const MEMORY_COMPLETION: u64 = SECOND;
/// For one round of simplifying a guard by what it says of itself.
pub const GUARD_SIMPLIFICATION: u64 = 100_000;
/// For putting the writers' data into one formula.
pub const WRITER_TRACING: u64 = 8 * SECOND;

// Z3, for one formula, in its own resource units (`rlimit`).

pub const SMT_INTEGERS: u32 = 200_000;
pub const SMT_BIT_VECTORS: u32 = 600_000;
/// Bit-blasting seldom settles a product.
pub const SMT_BIT_VECTORS_WITH_PRODUCTS: u32 = 200_000;
pub const LONG_SMT_FACTOR: u32 = 16;

// Replay, for one run, in steps.

/// Of a candidate whose events are in early iterations.
pub const CANDIDATE_STEPS: u64 = 5_000_000;
pub const LONG_CANDIDATE_STEPS: u64 = 40_000_000;
/// Of a candidate under a proposed condition.
pub const TRIAL_STEPS: u64 = 1_000_000;
/// Over all further runs of one candidate, on other contents of memory and other schedules.
pub const RETRY_STEPS: u64 = 3_000_000;
/// Of whole blocks at a sample launch.
pub const SAMPLE_STEPS: u64 = 2_000_000;
/// Of the search for a thread that breaks a promise in a witness's launch.
pub const PROMISE_STEPS: u64 = 10_000_000;
/// Of the host, up to a witness's launch.
pub const HOST_STEPS: u64 = 5_000_000;
/// Of every thread of a block or a launch, on unknown data.
pub const EXACT_STEPS: u64 = 100_000_000;
pub const TRACE_STEPS: u64 = 5_000_000;
pub const LONG_TRACE_STEPS: u64 = 40_000_000;

/// No run starts more threads.
pub const REPLAYED_THREADS: usize = 1 << 20;

/// On one launch that may break a claim, over all contents of memory.
pub const WHOLE_RUNS: u64 = SECOND;
/// For evaluating a claim at the points of one run.
pub const CLAIM_ON_RUN: u64 = SECOND / 8;
/// For simplifying the terms of a kernel's launches from one entry point.
pub const HOST_TIDYING: u64 = SECOND;

// Advice. The budgets of the strategy's steps are in its own table.

/// For each witness that is wanted of a property that has one.
pub const FURTHER_WITNESS: u64 = SECOND / 32;
/// For the smallest sizes at which something overflows.
pub const SMALLEST_OVERFLOW: u64 = 2 * SECOND;
/// For whether an answer holds only because runs that overflow are left out.
pub const WRAPPING_VARIANT: u64 = SECOND / 2;
/// For one condition under which every property is proved.
pub const JOINT_PRECONDITION: u64 = 3 * SECOND;
/// Failing that, for a condition for one property.
pub const SINGLE_PRECONDITION: u64 = SECOND;
/// For one property under one proposed condition.
pub const PRECONDITION_TRIAL: u64 = SECOND / 2;
/// For the properties under all that is ordinary, which decides whether there is a condition at all.
pub const ORDINARY_TRIAL: u64 = 3 * SECOND;

/// Of the search through a pipeline's states.
pub const EXPLORATION_STEPS: u64 = 32 * SECOND * REPLAY_STEPS_PER_WORK;
