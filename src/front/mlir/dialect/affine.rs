//! The `affine` dialect. Divisors in a map are positive.

use super::integer::rounded;
use super::{Row, memref, scf, transfer};
use crate::flow::Builder;
use crate::front::mlir::lower::{Counted, Item, Lowered, Lowering, Use, View, nothing, one, scalars};
use crate::front::mlir::syntax::{AffineMap, AffineOp, AffineTerm};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{self, *};
use crate::ir::Sign::Signed;
use crate::ir::{Comparison, Type, Value};

pub const ROWS: &[Row] = &[
    row("affine.apply affine.min", "the value of a map, or the least", |cx, call| {
        one(Item::index(extreme(cx, call.map("map")?, &call.operands, Min(Signed))?))
    }),
    row("affine.max", "the greatest value of a map", |cx, call| {
        one(Item::index(extreme(cx, call.map("map")?, &call.operands, Max(Signed))?))
    }),
    row("affine.for", "a loop", |cx, call| {
        let start = extreme(cx, call.map("lowerBoundMap")?, call.group(0), Max(Signed))?;
        let end = extreme(cx, call.map("upperBoundMap")?, call.group(1), Min(Signed))?;
        let step = cx.index(call.integer("step").unwrap_or(1));
        cx.for_loop(call.regions.first()?, Counted { start, end, step, sign: Signed }, call.group(2))
    }),
    row("affine.if", "a branch on an integer set", |cx, call| {
        let mut holds = cx.b.constant(Type::BOOL, 1);
        for value in apply(cx, call.map("condition")?, &call.operands)? {
            let is_met = cx.b.compare_constant(Comparison::GreaterEqual(Signed), value, 0);
            holds = cx.b.binary(And, holds, is_met);
        }
        scf::either(cx, call, holds)
    }),
    row("affine.load affine.vector_load", "a load", |cx, call| {
        let (view, indices) = place(cx, call, 0)?;
        let ty = call.result_type().unwrap_or(&view.element);
        one(transfer::read_whole(cx, call, &view, &indices, ty)?)
    }),
    row("affine.store affine.vector_store", "a store", |cx, call| {
        let (view, indices) = place(cx, call, 1)?;
        transfer::write_whole(cx, &view, &indices, &call.operands[0]).and_then(|()| nothing())
    }),
    row("affine.delinearize_index", "the digits of an index", delinearize),
    row("affine.linearize_index", "an index from its digits", |cx, call| {
        let digits = scalars(call.group(0))?;
        let basis = memref::mixed(cx, call, "static_basis", call.group(1))?;
        let (&first, rest) = digits.split_first()?;
        let sizes = basis.get(basis.len().checked_sub(rest.len())?..)?;
        one(Item::index(rest.iter().zip(sizes).fold(first, |index, (&digit, &size)| {
            let scaled = cx.b.binary(Mul, index, size);
            cx.b.binary(Add, scaled, digit)
        })))
    }),
];

pub fn apply(cx: &mut Lowering<'_>, map: &AffineMap, operands: &[Item]) -> Option<Vec<Value>> {
    let inputs = scalars(operands).filter(|inputs| inputs.len() == map.inputs)?;
    let evaluate = |terms: &Vec<AffineTerm>| {
        let mut stack = Vec::new();
        for &term in terms {
            let value = match term {
                AffineTerm::Input(input) => *inputs.get(input)?,
                AffineTerm::Constant(constant) => cx.index(constant),
                AffineTerm::Apply(op) => {
                    let y = stack.pop()?;
                    let x = stack.pop()?;
                    combine(&mut cx.b, op, x, y)
                }
            };
            stack.push(value);
        }
        stack.pop()
    };
    map.results.iter().map(evaluate).collect()
}

fn combine(b: &mut Builder, op: AffineOp, x: Value, y: Value) -> Value {
    let power = b.constant_of(y).filter(|&it| it.is_power_of_two() && it < 1 << 63);
    match (op, power) {
        (AffineOp::Add, _) => b.binary(Add, x, y),
        (AffineOp::Sub, _) => b.binary(Sub, x, y),
        (AffineOp::Mul, _) => b.binary(Mul, x, y),
        (AffineOp::FloorDiv, Some(power)) => b.binary_constant(ShiftRight(Signed), x, power.ilog2().into()),
        (AffineOp::FloorDiv, None) => rounded(b, x, y, Signed, Sub),
        (AffineOp::CeilDiv, _) => rounded(b, x, y, Signed, Add),
        (AffineOp::Mod, Some(power)) => b.binary_constant(And, x, power - 1),
        (AffineOp::Mod, None) => {
            let rest = b.binary(Rem(Signed), x, y);
            let is_negative = b.compare_constant(Comparison::Less(Signed), rest, 0);
            let raised = b.binary(Add, rest, y);
            b.select(is_negative, raised, rest)
        }
    }
}

fn extreme(cx: &mut Lowering<'_>, map: &AffineMap, operands: &[Item], op: BinaryOp) -> Option<Value> {
    apply(cx, map, operands)?.into_iter().reduce(|x, y| cx.b.binary(op, x, y))
}

/// The memref at this position, and the indices that the operands after it give.
fn place(cx: &mut Lowering<'_>, call: &Use<'_>, position: usize) -> Option<(View, Vec<Value>)> {
    let view = View::of(&mut cx.b, call.operands.get(position)?)?;
    Some((view, apply(cx, call.map("map")?, &call.operands[position + 1..])?))
}

/// The first digit has no bound, whether or not the basis names one.
fn delinearize(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let mut rest = call.scalar(0)?;
    let dynamic = &call.operands[1..];
    let basis = memref::mixed(cx, call, "static_basis", dynamic).or_else(|| scalars(dynamic))?;
    let mut digits = Vec::new();
    for &size in basis.iter().rev().take(call.results.len().checked_sub(1)?) {
        digits.push(combine(&mut cx.b, AffineOp::Mod, rest, size));
        rest = combine(&mut cx.b, AffineOp::FloorDiv, rest, size);
    }
    Some([rest].into_iter().chain(digits.into_iter().rev()).map(Item::index).collect())
}
