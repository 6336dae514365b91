//! Integer arithmetic, element by element: `arith`, `index`, and their twins in `llvm` and `math`.

use super::{Row, look_up};
use crate::flow::Builder;
use crate::front::mlir::lower::{Data, Item, Lowered, Lowering, Use, one};
use crate::front::mlir::syntax::{Attribute, Operation, Type};
use crate::intrinsics::llvm::words::COMPARISONS;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{BinaryOp, Comparison, Flags, Op, Sign, UnaryOp, Value};

pub const ROWS: &[Row] = &[
    row("arith.addi index.add llvm.add", "a sum", |cx, call| {
        let sum = binary(cx, call, Add)?.pop()?;
        let [a, b] = call.take()?;
        one(shifted(cx, &sum, a, b, 1).or_else(|| shifted(cx, &sum, b, a, 1)).unwrap_or(sum))
    }),
    row("arith.subi index.sub llvm.sub", "a difference", |cx, call| {
        let difference = binary(cx, call, Sub)?.pop()?;
        let [a, b] = call.take()?;
        one(shifted(cx, &difference, a, b, u64::MAX).unwrap_or(difference))
    }),
    row("arith.muli index.mul llvm.mul", "a product", |cx, call| binary(cx, call, Mul)),
    row("tt.mulhiui", "the upper half of a product", |cx, call| binary(cx, call, MulHigh(Unsigned))),
    row("arith.divsi index.divs llvm.sdiv", "a signed quotient", |cx, call| binary(cx, call, Div(Signed))),
    row("arith.divui index.divu llvm.udiv", "an unsigned quotient", |cx, call| binary(cx, call, Div(Unsigned))),
    row("arith.remsi index.rems llvm.srem", "a signed remainder", |cx, call| binary(cx, call, Rem(Signed))),
    row("arith.remui index.remu llvm.urem", "an unsigned remainder", |cx, call| binary(cx, call, Rem(Unsigned))),
    row("arith.andi index.and llvm.and", "bitwise and", |cx, call| binary(cx, call, And)),
    row("arith.ori index.or llvm.or", "bitwise or", |cx, call| binary(cx, call, Or)),
    row("arith.xori index.xor llvm.xor", "bitwise exclusive or", |cx, call| binary(cx, call, Xor)),
    row("arith.shli index.shl llvm.shl", "a left shift", |cx, call| binary(cx, call, ShiftLeft)),
    row("arith.shrsi index.shrs llvm.ashr", "a signed shift", |cx, call| binary(cx, call, ShiftRight(Signed))),
    row("arith.shrui index.shru llvm.lshr", "an unsigned shift", |cx, call| binary(cx, call, ShiftRight(Unsigned))),
    row("arith.minsi index.mins llvm.intr.smin", "the signed lesser", |cx, call| binary(cx, call, Min(Signed))),
    row("arith.minui index.minu llvm.intr.umin", "the unsigned lesser", |cx, call| binary(cx, call, Min(Unsigned))),
    row("arith.maxsi index.maxs llvm.intr.smax", "the signed greater", |cx, call| binary(cx, call, Max(Signed))),
    row("arith.maxui index.maxu llvm.intr.umax", "the unsigned greater", |cx, call| binary(cx, call, Max(Unsigned))),
    row("arith.floordivsi index.floordivs", "a quotient, rounded down", |cx, call| {
        pairwise(cx, call, |b, x, y| rounded(b, x, y, Signed, Sub))
    }),
    row("arith.ceildivsi index.ceildivs", "a signed quotient, rounded up", |cx, call| {
        pairwise(cx, call, |b, x, y| rounded(b, x, y, Signed, Add))
    }),
    row("arith.ceildivui index.ceildivu", "an unsigned quotient, rounded up", |cx, call| {
        pairwise(cx, call, |b, x, y| rounded(b, x, y, Unsigned, Add))
    }),
    row("arith.mulsi_extended arith.mului_extended", "both halves of a product", |cx, call| {
        let sign = if call.is("arith.mulsi_extended") { Signed } else { Unsigned };
        Some([binary(cx, call, Mul)?, binary(cx, call, MulHigh(sign))?].concat())
    }),
    row("arith.addui_extended", "a sum and its carry", |cx, call| {
        let sum = binary(cx, call, Add)?.pop()?;
        let below = |b: &mut Builder, it: &[Value]| b.compare(Comparison::Less(Unsigned), it[0], it[1]);
        let carry = cx.map(&[sum.clone(), call.operands[0].clone()], &Type::BOOL, below)?;
        Some(vec![sum, carry])
    }),
    row("math.absi llvm.intr.abs", "the absolute value", |cx, call| {
        single(cx, call, |b, x| {
            let negated = b.binary_constant(Mul, x, u64::MAX);
            b.binary(Max(Signed), x, negated)
        })
    }),
    row("math.ctpop llvm.intr.ctpop", "counts ones", |cx, call| unary(cx, call, UnaryOp::CountOnes)),
    row("math.ctlz llvm.intr.ctlz", "counts leading zeros", |cx, call| unary(cx, call, UnaryOp::LeadingZeros)),
    row("math.cttz llvm.intr.cttz", "counts trailing zeros", |cx, call| unary(cx, call, UnaryOp::TrailingZeros)),
    row("arith.cmpi index.cmp llvm.icmp", "a comparison", compare),
    row("arith.select llvm.select spirv.Select", "a choice", select),
    row("arith.extsi arith.index_cast index.casts llvm.sext", "a signed cast", |cx, call| cast(cx, call, Signed)),
    row(
        "arith.extui arith.trunci arith.index_castui index.castu llvm.zext llvm.trunc llvm.ptrtoint llvm.ptrtoaddr \
         llvm.inttoptr tt.ptr_to_int tt.int_to_ptr",
        "an unsigned cast",
        |cx, call| cast(cx, call, Unsigned),
    ),
    row("arith.bitcast llvm.bitcast vector.bitcast tt.bitcast", "the same bits", |cx, call| {
        one(cx.bitcast(call.operands.first()?, call.result_type()?)?)
    }),
    row("llvm.freeze", "its operand, or any value for poison", |cx, call| {
        let operand = call.operands.first()?;
        let mut values = operand.scalars(&mut cx.b)?;
        values.iter_mut().for_each(|value| *value = cx.b.compute(Op::Freeze, &[*value], cx.b.type_of(*value)));
        one(Item::of_scalars(&cx.b, &operand.ty, &values)?)
    }),
];

fn flags(operation: &Operation) -> Flags {
    let overflow = operation.any_attribute(&["overflowFlags", "overflow"]).unwrap_or(&Attribute::Unit);
    let has = |name, bit: i64| overflow.mentions(name) || overflow.integer().is_some_and(|bits| bits & bit != 0);
    Flags {
        nsw: has("nsw", 1),
        nuw: has("nuw", 2) || operation.has_any(&["nneg", "nonNeg"]),
        exact: operation.has_any(&["exact", "isExact", "disjoint", "isDisjoint"]),
    }
}

fn single(cx: &mut Lowering<'_>, call: &Use<'_>, compute: impl Fn(&mut Builder, Value) -> Value + 'static) -> Lowered {
    let operands = call.take::<1>()?;
    one(cx.map(operands, operands[0].ty.element(), move |b, it| compute(b, it[0]))?)
}

fn pairwise(
    cx: &mut Lowering<'_>,
    call: &Use<'_>,
    compute: impl Fn(&mut Builder, Value, Value) -> Value + 'static,
) -> Lowered {
    let operands = call.take::<2>()?;
    one(cx.map(operands, operands[0].ty.element(), move |b, it| compute(b, it[0], it[1]))?)
}

fn unary(cx: &mut Lowering<'_>, call: &Use<'_>, op: UnaryOp) -> Lowered {
    single(cx, call, move |b, x| b.compute(Op::Unary(op), &[x], b.type_of(x)))
}

fn binary(cx: &mut Lowering<'_>, call: &Use<'_>, op: BinaryOp) -> Lowered {
    let flags = flags(call);
    pairwise(cx, call, move |b, x, y| b.compute(Op::Binary(op, flags), &[x, y], b.type_of(x)))
}

/// Notes that `result` is `moved + amount * scale`, if all elements of `amount` are equal.
pub fn shifted(cx: &mut Lowering<'_>, result: &Item, moved: &Item, amount: &Item, scale: u64) -> Option<Item> {
    let (Data::Tensor(sum), Data::Tensor(moved)) = (&result.data, &moved.data) else { return None };
    let amount = amount.tensor()?.uniform().filter(|_| sum.uniform().is_none())?;
    let (base, earlier) = moved.as_shift(&mut cx.b);
    let amount = cx.b.convert(amount, Signed, cx.b.type_of(earlier));
    let amount = cx.b.binary_constant(Mul, amount, scale);
    let total = cx.b.binary(Add, earlier, amount);
    Some(Item { ty: result.ty.clone(), data: Data::Tensor(sum.clone().noting_shift(base, total)) })
}

/// Moves an inexact quotient by 1 in `direction`, unless truncation has already rounded it that way.
pub fn rounded(b: &mut Builder, x: Value, y: Value, sign: Sign, direction: BinaryOp) -> Value {
    let quotient = b.binary(Div(sign), x, y);
    let rest = b.binary(Rem(sign), x, y);
    let moves = if sign == Signed {
        let above = Comparison::Greater(Signed);
        let below = Comparison::Less(Signed);
        let (same, opposite) = if direction == Add { (above, below) } else { (below, above) };
        let [is_positive, if_positive, if_negative] =
            [(above, y), (same, rest), (opposite, rest)].map(|(how, value)| b.compare_constant(how, value, 0));
        b.select(is_positive, if_positive, if_negative)
    } else {
        b.compare_constant(Comparison::NotEqual, rest, 0)
    };
    let moved = b.binary_constant(direction, quotient, 1);
    b.select(moves, moved, quotient)
}

fn compare(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = call.any_attribute(&["predicate", "pred"])?.case(&COMPARISONS.map(|(name, _)| name))?;
    let how = look_up(&COMPARISONS, name)?;
    one(cx.map(call.take::<2>()?, &Type::BOOL, move |b, it| b.compare(how, it[0], it[1]))?)
}

fn select(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let operands @ [condition, if_true, if_false] = call.take()?;
    let ty = &if_true.ty;
    let condition = condition.tensor()?.uniform();
    let b = &mut cx.b;
    match (condition, &if_true.data, &if_false.data) {
        (Some(condition), Data::Scalars(x), Data::Scalars(y)) => {
            let values: Vec<_> = x.iter().zip(y.iter()).map(|(&x, &y)| b.select(condition, x, y)).collect();
            return one(Item::of_scalars(b, ty, &values)?);
        }
        (Some(condition), Data::Tensor(x), Data::Tensor(y)) => {
            let (base, x) = x.as_shift(b);
            let (other, y) = y.as_shift(b);
            if base.is(&other) {
                let chosen = base.shifted(b.select(condition, x, y));
                return one(Item::of_tensor(b, ty, chosen)?);
            }
        }
        _ => {}
    }
    one(cx.map(operands, ty.element(), |b, it| b.select(it[0], it[1], it[2]))?)
}

fn cast(cx: &mut Lowering<'_>, call: &Use<'_>, sign: Sign) -> Lowered {
    let element = call.result_type()?.element();
    let flags = flags(call);
    let to = element.scalar()?;
    one(cx.map(call.take::<1>()?, element, move |b, it| b.convert_promising(it[0], sign, flags, to))?)
}
