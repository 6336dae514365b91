//! The door to Z3: which encodings of a formula it gets, and in which order.

mod library;
mod script;
mod z3;

pub use self::library::load_failure;
pub use self::script::Theory;
pub use self::z3::version;

use self::script::Script;
use super::{Effort, SatResult, Undecided};
use crate::budget::{Stage, limits, timed};
use crate::term::{Roles, Term, TermKind, visit_all};

pub fn check(conditions: &[Term], effort: Effort) -> SatResult {
    let factor = if effort == Effort::LongSmt { limits::LONG_SMT_FACTOR } else { 1 };
    let mut reason = Undecided::Incomplete;
    for (theory, resources) in attempts(conditions) {
        match check_in(theory, conditions, resources * factor) {
            SatResult::Unknown(Undecided::OutOfResources) => reason = Undecided::OutOfResources,
            SatResult::Unknown(_) => {}
            decided => return decided,
        }
    }
    SatResult::Unknown(reason)
}

pub fn check_in(theory: Theory, conditions: &[Term], resources: u32) -> SatResult {
    let stage = if theory == Theory::Integers { Stage::Integers } else { Stage::BitVectors };
    timed(stage, || z3::check(&Script::new(conditions, theory), resources))
}

/// Bit-vectors come first only for bit tricks without products.
fn attempts(conditions: &[Term]) -> [(Theory, u32); 2] {
    let mut has_bit_tricks = false;
    let mut has_products = false;
    visit_all(conditions, Roles::ALL, |term| {
        has_bit_tricks |= matches!(term.kind(), TermKind::Bits(_));
        has_products |= term.kind() == TermKind::Product;
    });
    let integers = (Theory::Integers, limits::SMT_INTEGERS);
    match (has_products, has_bit_tricks) {
        (true, _) => [integers, (Theory::BitVectors, limits::SMT_BIT_VECTORS_WITH_PRODUCTS)],
        (false, false) => [integers, (Theory::BitVectors, limits::SMT_BIT_VECTORS)],
        (false, true) => [(Theory::BitVectors, limits::SMT_BIT_VECTORS), integers],
    }
}

/// A standalone SMT-LIB script that is satisfiable if the formula is.
pub fn smt_lib(formula: &Term) -> String {
    format!("(set-logic QF_NIA)\n{}(check-sat)\n", Script::new(std::slice::from_ref(formula), Theory::Integers).text)
}
