//! Compares the prover with the truth, which is what happens when every thread of a small launch is run.
//!
//! `generate` and `mutate` make models, `runs` runs them, `trial` asks the prover to rule out what the runs showed,
//! and `shrink` makes a model small if it does. `docs/testing.md` has the command for a long run.

mod claims;
mod coverage;
mod facts;
mod generate;
mod mutate;
mod relays;
mod rings;
mod runs;
mod schedules;
mod shrink;
mod trial;
mod writes;

use std::ops::Range;

use itertools::Itertools;

use self::trial::{Case, Tally};
use crate::budget::{Pool, measure};

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("it is a number"))
}

fn seeds(brief: u64) -> Range<u64> {
    let first = variable("RADDLE_TEST_SEED").unwrap_or(0);
    first..first + brief * variable("RADDLE_TEST_SCALE").unwrap_or(1)
}

/// Fails if the prover is wrong about one of the cases, each of which is printed as soon as it has been shrunk.
fn try_all(seeds: Range<u64>, case: impl Fn(u64) -> Case + Sync) -> Tally {
    let pool = Pool::new(None, None);
    let outcomes = pool.run(|| {
        pool.map(seeds.collect(), |seed| {
            let case = case(seed);
            let (outcome, work) = measure(|| case.try_out());
            outcome.map(|tally| Tally { hardest: (work, seed), ..tally }).map_err(|fault| {
                let (small, fault) = shrink::shrink(case, fault);
                eprintln!("seed {seed}: {fault}\nwith `{}` in\n{}\n", small.settings, small.model);
                seed
            })
        })
    });
    let (tallies, failed): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
    let tally = tallies.into_iter().fold(Tally::default(), Tally::plus);
    println!("{tally:?}");
    assert!(failed.is_empty(), "the prover is wrong at the seeds {failed:?}");
    tally
}

/// As `try_all`, but a model that cannot be read is a fault of its generator.
fn try_generated(seeds: Range<u64>, generate: fn(u64) -> Case) -> Tally {
    if let Some(case) = seeds.clone().map(generate).find(|case| case.read().is_none()) {
        panic!("the model of seed {} cannot be read:\n{}", case.seed, case.model);
    }
    try_all(seeds, generate)
}

#[test]
fn nothing_that_a_random_model_does_is_proved_impossible() {
    let tally = try_generated(seeds(200), generate::case);
    assert!(tally.without_launch <= tally.models / 100, "too many models allow no launch");
    assert!((tally.models / 4..tally.models * 3 / 4).contains(&tally.faulty), "the models are lopsided");
    assert!(tally.broken.iter().all(|count| *count > tally.models / 50), "an optional property is seldom broken");
    assert!(tally.proofs > tally.models / 50, "a prover that proves nothing would pass");
}

#[test]
fn no_faulty_mutant_of_a_proved_kernel_is_proved() {
    let originals = Pool::new(None, None).run(mutate::proved_kernels);
    assert!(originals.len() >= 20, "only {} kernels are there to mutate", originals.len());
    let tally = try_all(seeds(100), |seed| mutate::mutant(&originals, seed));
    assert!(tally.faulty > tally.models / 10, "the mutations do too little harm");
}

#[test]
fn what_a_whole_run_writes_is_neither_denied_nor_refuted() {
    let tally = try_generated(seeds(40), generate::mover);
    assert!(tally.proofs > tally.models, "a prover that proves nothing would pass");
    assert!(tally.faulty > tally.models / 20, "too few models read what nothing wrote");
}

#[test]
fn no_pipeline_that_fails_under_some_delay_is_proved() {
    let tally = try_generated(seeds(150), rings::ring);
    assert!(tally.proofs > tally.models / 2, "a prover that proves nothing would pass");
    assert!(tally.faulty > tally.models / 5, "the slips do too little harm");
}

#[test]
fn no_relay_between_blocks_that_races_in_some_order_is_proved() {
    let tally = try_generated(seeds(40), relays::relay);
    assert!(tally.proofs > tally.models / 4, "a prover that proves nothing would pass");
    assert!(tally.faulty > tally.models / 5, "the slips do too little harm");
}
