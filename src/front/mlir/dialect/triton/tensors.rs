//! Triton's operations on tensors of values and pointers. Those that `vector` also has are there.

use crate::front::mlir::dialect::{Row, constant, integer, unknown, vector};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Tensor, Use, one};
use crate::intrinsics::table::row;
use crate::ir::{self, BinaryOp, Op, Sign};

pub const ROWS: &[Row] = &[
    row("tt.make_range", "consecutive integers", |cx, call| {
        let ty = call.result_type()?;
        one(Item::of_tensor(
            &mut cx.b,
            ty,
            constant::ramp(ty.shape(), ir::Type::I32, call.integer("start")? as u64, 1),
        )?)
    }),
    row("tt.addptr", "pointers moved by signed offsets", |cx, call| {
        let [pointers, offsets] = call.take()?;
        one(add(cx, pointers, offsets)?)
    }),
    row("ttg.convert_layout gluon.set_auto_layout", "the same tensor", |_, call| one(call.operands.first()?.clone())),
    // Every use of a reordered tensor sees the same order, so this one is as good as any for addresses and masks.
    row("tt.reshape", "the same elements in another shape", |cx, call| vector::reform(cx, call, Tensor::reshape)),
    row("tt.join", "two tensors along a new last dimension", |cx, call| {
        let second = call.operands.get(1)?.tensor()?;
        vector::reform(cx, call, |first, _| vector::paired(first, &second))
    }),
    row("tt.cat", "one tensor after another", |cx, call| {
        let second = call.operands.get(1)?.tensor()?;
        vector::reform(cx, call, |first, shape| vector::paired(first, &second)?.transpose(&[1, 0])?.reshape(shape))
    }),
    row("tt.gather", "elements picked along one dimension", gather),
    row("tt.extern_elementwise", "if it is pure, a function of its operands", |cx, call| {
        let element = call.result_type()?.element();
        let op = Op::Opaque(call.word("symbol")?.into());
        let ty = element.scalar().filter(|_| is_pure(call))?;
        one(cx.map(&call.operands, element, move |b, operands| b.compute(op.clone(), operands, ty))?)
    }),
    row("tt.elementwise_inline_asm", "if it is pure, unknown values", |cx, call| {
        is_pure(call).then(|| unknown(cx, call))?
    }),
];

fn is_pure(call: &Use<'_>) -> bool {
    call.has("pure") && !call.operands.iter().any(|operand| operand.ty.may_hold_memory())
}

pub fn add(cx: &mut Lowering<'_>, pointers: &Item, offsets: &Item) -> Option<Item> {
    let element = pointers.ty.element();
    let operands = [pointers.clone(), offsets.clone()];
    let stride = element.pointee()?.size()?;
    let moved = cx.map(&operands, element, move |b, it| b.offset(it[0], it[1], stride))?;
    Some(integer::shifted(cx, &moved, pointers, offsets, stride).unwrap_or(moved))
}

/// An index out of range gives any value.
fn gather(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let axis = usize::try_from(call.integer("axis")?).ok()?;
    let picks = call.operands.get(1)?.tensor()?;
    vector::reform(cx, call, |source, shape| {
        let sizes = source.shape();
        let mut like = shape.to_vec();
        let last = *sizes.get(axis)? - 1;
        *like.get_mut(axis)? = sizes[axis];
        (like == sizes && picks.shape() == shape).then_some(())?;
        Some(Tensor::rule(shape, source.ty(), vec![source.clone(), picks], move |s, inputs, index| {
            let pick = s.at(&inputs[1], index);
            let mut index = index.to_vec();
            let is_inside = s.b.compare_constant(ir::Comparison::LessEqual(Sign::Unsigned), pick, last);
            let pick = s.b.convert(pick, Sign::Unsigned, ir::Type::I32);
            index[axis] = s.b.binary_constant(BinaryOp::Min(Sign::Unsigned), pick, last);
            let element = s.at(&inputs[0], &index);
            let undefined = s.b.compute(Op::Any, &[], inputs[0].ty());
            s.b.select(is_inside, element, undefined)
        }))
    })
}
