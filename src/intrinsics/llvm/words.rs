//! How LLVM spells comparisons, atomic updates, orderings and scopes, in its own IR and in MLIR's `llvm` dialect.

use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{Comparison, FloatOp, Ordering, Scope, Update};

/// In the order of their numbers in MLIR.
pub const COMPARISONS: [(&str, Comparison); 10] = [
    ("eq", Comparison::Equal),
    ("ne", Comparison::NotEqual),
    ("slt", Comparison::Less(Signed)),
    ("sle", Comparison::LessEqual(Signed)),
    ("sgt", Comparison::Greater(Signed)),
    ("sge", Comparison::GreaterEqual(Signed)),
    ("ult", Comparison::Less(Unsigned)),
    ("ule", Comparison::LessEqual(Unsigned)),
    ("ugt", Comparison::Greater(Unsigned)),
    ("uge", Comparison::GreaterEqual(Unsigned)),
];

pub const UPDATES: &[(&str, Update)] = &[
    ("xchg", Update::Exchange),
    ("add", Update::Integer(Add)),
    ("sub", Update::Integer(Sub)),
    ("and", Update::Integer(And)),
    ("or", Update::Integer(Or)),
    ("xor", Update::Integer(Xor)),
    ("max", Update::Integer(Max(Signed))),
    ("min", Update::Integer(Min(Signed))),
    ("umax", Update::Integer(Max(Unsigned))),
    ("umin", Update::Integer(Min(Unsigned))),
    ("fadd", Update::Float(FloatOp::Add)),
    ("fsub", Update::Float(FloatOp::Sub)),
    ("fmax", Update::Float(FloatOp::Max)),
    ("fmin", Update::Float(FloatOp::Min)),
    ("uinc_wrap", Update::Increment),
    ("udec_wrap", Update::Decrement),
];

pub const ORDERINGS: &[(&str, Ordering)] = &[
    ("unordered", Ordering::Relaxed),
    ("monotonic", Ordering::Relaxed),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcquireRelease),
    ("seq_cst", Ordering::AcquireRelease),
];

const SCOPES: &[(&[&str], Scope)] = &[
    (&["singlethread", "work_item"], Scope::Thread),
    (&["wavefront", "subgroup", "sub_group"], Scope::Warp),
    (&["workgroup", "work_group", "block"], Scope::Block),
    (&["cluster"], Scope::Cluster),
    (&["", "agent", "device", "system", "all_svm_devices"], Scope::Device),
];

/// What a `syncscope` names.
pub fn scope(name: &str) -> Option<Scope> {
    let name = name.trim_end_matches("one-as").trim_end_matches('-');
    SCOPES.iter().find(|(names, _)| names.contains(&name)).map(|row| row.1)
}
