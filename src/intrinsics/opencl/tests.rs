//! Checks the rows that claim to be exact against Rust's arithmetic, and all rows against operands that do not fit.

use itertools::Itertools;

use super::{Operand, Request, apply, names};
use crate::flow::Builder;
use crate::ir::{Interface, Type, mask, sign_extend};

/// Takes the operands as numbers and their width. `None` where the result is not defined.
type Reference = fn(&[i128], u32) -> Option<i128>;

const SIGNED: &[(&str, usize, Reference)] = &[
    ("SMod", 2, |x, _| (x[1] != 0 && x[1] != -1).then(|| (x[0] % x[1] + x[1]) % x[1])),
    ("SSign", 1, |x, _| Some(x[0].signum())),
    ("FindSMsb", 1, |x, _| Some(127 - i128::from(x[0].max(!x[0]).leading_zeros()))),
    ("IAverageINTEL", 2, |x, _| Some((x[0] + x[1]) >> 1)),
    ("BitFieldSExtract", 3, |x, bits| {
        let fits = x[1] >= 0 && x[2] > 0 && x[1] + x[2] <= bits.into();
        fits.then(|| x[0] >> x[1] << (128 - x[2]) >> (128 - x[2]))
    }),
    ("SDot", 2, |x, bits| {
        (bits == 32)
            .then(|| (0..4).map(|at| i128::from((x[0] >> (8 * at)) as i8) * i128::from((x[1] >> (8 * at)) as i8)).sum())
    }),
];

const UNSIGNED: &[(&str, usize, Reference)] = &[
    ("FindUMsb", 1, |x, _| Some(127 - i128::from(x[0].leading_zeros()))),
    ("FindILsb", 1, |x, _| Some(if x[0] == 0 { -1 } else { x[0].trailing_zeros().into() })),
    ("rotate", 2, |x, bits| {
        Some(x[0] << (x[1] % i128::from(bits)) | x[0] >> (i128::from(bits) - x[1] % i128::from(bits)))
    }),
    ("bitselect", 3, |x, _| Some(x[0] & !x[2] | x[1] & x[2])),
    ("BitFieldUExtract", 3, |x, bits| {
        (x[1] < bits.into() && x[1] + x[2] <= bits.into()).then(|| x[0] >> x[1] & ((1 << x[2]) - 1))
    }),
];

/// With the prefixes `s_` and `u_`. The flag says that the result is clamped to its type.
const EITHER: &[(&str, usize, bool, Reference)] = &[
    ("abs", 1, false, |x, _| Some(x[0].abs())),
    ("abs_diff", 2, false, |x, _| Some((x[0] - x[1]).abs())),
    ("add_sat", 2, true, |x, _| Some(x[0] + x[1])),
    ("sub_sat", 2, true, |x, _| Some(x[0] - x[1])),
    ("hadd", 2, false, |x, _| Some((x[0] + x[1]) >> 1)),
    ("rhadd", 2, false, |x, _| Some((x[0] + x[1] + 1) >> 1)),
    ("clamp", 3, false, |x, _| (x[1] <= x[2]).then(|| x[0].clamp(x[1], x[2]))),
    ("mad_hi", 3, false, |x, bits| Some((x[0].wrapping_mul(x[1]) >> bits) + x[2])),
    ("mad_sat", 3, true, |x, bits| (bits < 64).then(|| x[0] * x[1] + x[2])),
];

/// Compares a row with its reference on small numbers, on those near the limits, and on random ones.
fn check(name: &str, arity: usize, is_signed: bool, saturates: bool, reference: Reference) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut compared = 0;
    for bits in [8, 16, 32, 64].repeat(250) {
        let mut pick =
            || [0, 1 << (bits - 1), random.u64(..), 0][random.usize(..4)].wrapping_add(random.i64(-3..9) as u64);
        let inputs = (0..arity).map(|_| pick() & mask(bits)).collect_vec();
        let number = |&it: &u64| if is_signed { i128::from(sign_extend(it, bits)) } else { it.into() };
        let Some(mut expected) = reference(&inputs.iter().map(number).collect_vec(), bits) else { continue };
        if saturates {
            let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
            expected = expected.clamp(least, least + i128::from(mask(bits)));
        }
        let b = &mut Builder::new(Interface::default());
        let ty = Type::Int(bits);
        let operands = inputs.iter().map(|&it| Operand { lanes: vec![b.constant(ty, it)], ..Operand::default() });
        let operands = operands.collect();
        let results = [ty];
        let result = apply(b, &Request::new(name, operands, &results)).unwrap()[0];
        // A side of a select that is not taken may shift too far, which the builder does not fold.
        if let Some(actual) = b.constant_of(result) {
            assert_eq!(actual, expected as u64 & mask(bits), "{name} of {inputs:x?} at {bits} bits");
            compared += 1;
        }
    }
    assert!(compared >= 20, "{name} was compared only {compared} times");
}

#[test]
fn integer_rows_are_exact() {
    SIGNED.iter().for_each(|&(name, arity, reference)| check(name, arity, true, false, reference));
    UNSIGNED.iter().for_each(|&(name, arity, reference)| check(name, arity, false, false, reference));
    for &(name, arity, saturates, reference) in EITHER {
        check(&format!("s_{name}"), arity, true, saturates, reference);
        check(&format!("u_{name}"), arity, false, saturates, reference);
    }
}

#[test]
fn no_operands_make_a_row_panic() {
    const TYPES: [Type; 5] = [Type::BOOL, Type::I8, Type::I32, Type::I64, Type::Pointer];
    let mut random = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for (name, _) in names().collect_vec().repeat(40) {
        let b = &mut Builder::new(Interface::default());
        let mut types = || vec![TYPES[random.usize(..TYPES.len())]; [0, 1, 1, 1, 1, 2, 4][random.usize(..7)]];
        let results = types();
        let shapes = [(); 7].map(|()| types());
        let count = random.usize(..=shapes.len());
        let mut lane = |ty| if random.bool() { b.constant(ty, random.u64(..5)) } else { b.unknown("x", ty) };
        let operand =
            |shape: &Vec<Type>| Operand { lanes: shape.iter().copied().map(&mut lane).collect(), ..Operand::default() };
        let operands = shapes[..count].iter().map(operand).collect();
        accepted += usize::from(apply(b, &Request::new(name.replace('*', ""), operands, &results)).is_some());
    }
    assert!(accepted > 1000, "only {accepted} requests got past the checks on their operands");
}

#[test]
fn no_name_has_two_rows() {
    assert_eq!(names().map(|(name, _)| name).duplicates().collect_vec(), [""; 0]);
}
