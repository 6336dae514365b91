//! Structured control flow. Parallel loops are in `parallel`.

use super::Row;
use crate::front::mlir::lower::{Counted, Lowered, Lowering, Use};
use crate::intrinsics::table::row;
use crate::ir::{Comparison, Sign, Value};

pub const ROWS: &[Row] = &[
    row("scf.if", "a branch", |cx, call| either(cx, call, call.scalar(0)?)),
    row("scf.index_switch", "a branch on an index", |cx, call| {
        let cases = call.integers("cases").unwrap_or_default();
        let selector = call.scalar(0)?;
        let tests = cases.iter().map(|&case| cx.b.compare_constant(Comparison::Equal, selector, case as u64));
        let tests: Vec<_> = tests.collect();
        // The default is the first region.
        cx.branches(&tests, |cx, side| cx.region(call.regions.get((side + 1) % (cases.len() + 1))?, Vec::new()))
    }),
    row("scf.for", "a loop", |cx, call| {
        let sign = if call.has("unsignedCmp") { Sign::Unsigned } else { Sign::Signed };
        let range = Counted { start: call.scalar(0)?, end: call.scalar(1)?, step: call.scalar(2)?, sign };
        cx.for_loop(call.regions.first()?, range, &call.operands[3..])
    }),
    row("scf.while", "a loop with a test of its own", |cx, call| {
        let [before, after] = &call.regions[..] else { return None };
        let test = |cx: &mut Lowering<'_>, items| {
            let passed = cx.region(before, items)?;
            passed.split_first().and_then(|(condition, rest)| Some((condition.scalar()?, rest.to_vec())))
        };
        cx.repeat(&call.entry(0)?.arguments, &call.operands, test, |cx, items| cx.region(after, items))
    }),
    row("scf.execute_region memref.alloca_scope spirv.mlir.loop spirv.mlir.selection", "its region", |cx, call| {
        cx.region(call.regions.first()?, Vec::new())
    }),
];

/// The second region may be missing.
pub fn either(cx: &mut Lowering<'_>, call: &Use<'_>, condition: Value) -> Lowered {
    cx.branches(&[condition], |cx, side| {
        call.regions.get(side).map_or(Some(Vec::new()), |it| cx.region(it, Vec::new()))
    })
}
