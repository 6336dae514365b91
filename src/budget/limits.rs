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
pub const WORK_PER_EVENT: u64 = 3;

// The algebra, for one formula.

/// For each `solve::Effort`: the work, and how deep case splits nest.
pub const ALGEBRA: [(u64, u32); 4] = [(12_000, 4), (150_000, 12), (400_000, 16), (3_000_000, 24)];
/// For finding a small solution.
pub const SOLUTION_SEARCH: u64 = 60_000;
/// For extending a solution to whole tables.
pub const MEMORY_COMPLETION: u64 = SECOND;
/// For one round of simplifying a guard by what it says of itself.
pub const GUARD_SIMPLIFICATION: u64 = 100_000;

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
pub const TRACE_STEPS: u64 = 5_000_000;
pub const LONG_TRACE_STEPS: u64 = 40_000_000;

/// For simplifying the terms of a kernel's launches from one entry point.
pub const HOST_TIDYING: u64 = SECOND;

// Advice. The budgets of the strategy's steps are in its own table.

/// For more witnesses of a property that has one.
pub const FURTHER_WITNESSES: u64 = 3 * SECOND;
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
