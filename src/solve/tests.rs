//! Compares the simplifier, the algebra tier and both Z3 encodings with enumeration, on random formulas.

use fastrand::Rng;
use itertools::Itertools;

use super::conjunction::Conjunction;
use super::local_search::LocalSearch;
use super::smt::{self, Theory};
use super::{Effort, FactBase, SatResult, is_unsat};
use crate::ir::{Axis, ParameterId};
use crate::term::{BitOp, Interval, SymbolName, Term};

const NAMES: [SymbolName; 4] = [
    SymbolName::ThreadId(Axis::X),
    SymbolName::ThreadId(Axis::Y),
    SymbolName::Parameter(ParameterId::new(0)),
    SymbolName::Parameter(ParameterId::new(1)),
];
const RANGES: [(i128, i128); 4] = [(0, 7), (0, 7), (-4, 5), (1, 6)];

/// A term, and its value at every point, worked out without the term.
#[derive(Clone)]
struct Tabulated(Term, Vec<i128>);

fn points() -> Vec<Vec<i128>> {
    RANGES.iter().map(|&(low, high)| low..=high).multi_cartesian_product().collect()
}

fn zip(term: Term, a: &Tabulated, b: &Tabulated, value: impl Fn(i128, i128) -> i128) -> Tabulated {
    Tabulated(term, a.1.iter().zip(&b.1).map(|(a, b)| value(*a, *b)).collect())
}

fn constant(value: i128, points: &[Vec<i128>]) -> Tabulated {
    Tabulated(value.into(), vec![value; points.len()])
}

fn number(rng: &mut Rng, depth: u32, points: &[Vec<i128>]) -> Tabulated {
    if depth == 0 || rng.u8(..8) == 0 {
        let index = rng.usize(..RANGES.len());
        let variable = Term::variable(NAMES[index], Interval::new(RANGES[index].0, RANGES[index].1));
        return Tabulated(variable, points.iter().map(|point| point[index]).collect());
    }
    let a = number(rng, depth - 1, points);
    let b = match rng.bool() {
        true => constant(rng.choice([-8, -3, -1, 1, 2, 3, 4, 5, 6, 8, 12, 16, 43, 64, 128]).unwrap(), points),
        false => number(rng, depth - 1, points),
    };
    let x = &a.0;
    let y = &b.0;
    match rng.u8(..15) {
        0..=2 => zip(x + y, &a, &b, |a, b| a + b),
        3 => zip(x - y, &a, &b, |a, b| a - b),
        4..=6 if x.range().hull(y.range()).signed_bits().is_some_and(|bits| bits < 20) => {
            zip(x * y, &a, &b, |a, b| a * b)
        }
        7 => zip(x.div(y), &a, &b, |a, b| a.div_euclid(b.max(1))),
        8 => zip(x.modulo(y), &a, &b, |a, b| a.rem_euclid(b.max(1))),
        9 => zip(x.wrap(4), &a, &b, |a, _| (a + 8).rem_euclid(16) - 8),
        10 => zip(x.modulo(&5.into()).pow2() - 1, &a, &b, |a, _| (1 << a.rem_euclid(5)) - 1),
        11 | 12 => {
            let op = rng.choice([BitOp::And, BitOp::Or, BitOp::Xor]).unwrap();
            zip(x.bitwise(op, y), &a, &b, |a, b| op.apply(a, b))
        }
        13 => zip(x.maximum(y), &a, &b, i128::max),
        _ => {
            let test = condition(rng, depth - 1, points);
            let values = (0..points.len()).map(|at| if test.1[at] != 0 { a.1[at] } else { b.1[at] });
            Tabulated(test.0.select(x, y), values.collect())
        }
    }
}

fn condition(rng: &mut Rng, depth: u32, points: &[Vec<i128>]) -> Tabulated {
    if depth > 0 && rng.u8(..6) == 0 {
        let a = condition(rng, depth - 1, points);
        let b = condition(rng, depth - 1, points);
        return zip(a.0.or(&b.0), &a, &b, |a, b| a | b);
    }
    let a = number(rng, depth, points);
    let other_depth = rng.u32(..=depth);
    let b = number(rng, other_depth, points);
    match rng.u8(..4) {
        0 | 1 => zip(a.0.equals(&b.0), &a, &b, |a, b| (a == b).into()),
        2 => zip(!a.0.equals(&b.0), &a, &b, |a, b| (a != b).into()),
        _ => zip(a.0.below(&b.0), &a, &b, |a, b| (a < b).into()),
    }
}

fn seeds(brief: u64) -> std::ops::Range<u64> {
    0..brief * std::env::var("RADDLE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn formula(seed: u64, points: &[Vec<i128>]) -> Tabulated {
    let rng = &mut Rng::with_seed(seed);
    (0..rng.u8(1..5)).fold(constant(1, points), |all, _| {
        let next = condition(rng, 3, points);
        zip(all.0.and(&next.0), &all, &next, |a, b| a & b)
    })
}

fn value_at(term: &Term, point: &[i128]) -> i128 {
    term.evaluate(&|symbol, _| point[NAMES.iter().position(|name| symbol.name() == Some(*name)).unwrap()]).unwrap()
}

#[test]
fn terms_keep_their_values_and_stay_in_their_ranges() {
    let points = points().into_iter().step_by(37).collect_vec();
    for seed in seeds(2000) {
        let Tabulated(term, values) = number(&mut Rng::with_seed(seed), 4, &points);
        for (point, value) in points.iter().zip(values) {
            assert_eq!(value_at(&term, point), value, "seed {seed}: {term:?} at {point:?}");
            assert!(term.range().contains(value), "seed {seed}: {term:?} at {point:?}");
        }
    }
}

#[test]
fn algebra_finds_only_what_has_no_solution_unsatisfiable() {
    let points = points();
    let mut refuted = 0;
    let mut impossible = 0;
    for seed in seeds(600) {
        let Tabulated(formula, values) = formula(seed, &points);
        let is_refuted = is_unsat(&formula, Effort::Algebra);
        assert!(!is_refuted || !values.contains(&1), "seed {seed}: {formula:?}");
        refuted += u32::from(is_refuted);
        impossible += u32::from(!values.contains(&1));
    }
    assert!(2 * refuted > impossible, "only {refuted} of {impossible} were refuted");
}

#[test]
fn both_encodings_agree_with_enumeration() {
    let points = points();
    for (seed, theory) in seeds(40).cartesian_product([Theory::Integers, Theory::BitVectors]) {
        let Tabulated(formula, values) = formula(seed, &points);
        match smt::check_in(theory, std::slice::from_ref(&formula), 5_000_000) {
            SatResult::Unsat => assert!(!values.contains(&1), "seed {seed}, {theory:?}: {formula:?}"),
            SatResult::Sat(_) => assert!(values.contains(&1), "seed {seed}, {theory:?}: {formula:?}"),
            SatResult::Unknown(_) => assert_eq!(theory, Theory::Integers, "seed {seed}: {formula:?}"),
        }
    }
}

#[test]
fn local_search_declines_a_formula_whose_cones_would_fill_the_memory() {
    let is_searched = |elements: i128| {
        let element = |index: i128| Term::function(NAMES[2], Interval::signed(32), &[index.into()]);
        let formula = Term::all((0..elements).map(|index| element(index).non_negative()));
        LocalSearch::new(&formula, &Conjunction::new(&formula), &FactBase::default()).is_some()
    };
    assert!(is_searched(500));
    assert!(!is_searched(5000));
}
