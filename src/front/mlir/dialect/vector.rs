//! The `vector` operations that only move and combine lanes, and their twins in `llvm` and `spirv`.

use itertools::Itertools;

use super::{Row, constant, look_up, memref};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Sampler, Tensor, Use, count, one, scalars};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{self, *};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{self, Combine, Comparison, FloatOp, Op, Value, Values};

pub const ROWS: &[Row] = &[
    row("vector.broadcast vector.splat tt.splat tt.broadcast", "repeats elements", |cx, call| {
        reform(cx, call, Tensor::broadcast)
    }),
    row("vector.shape_cast tt.expand_dims tt.unsplat", "the same elements in another shape", |cx, call| {
        reform(cx, call, Tensor::reshape)
    }),
    row("vector.transpose tt.trans", "the dimensions in another order", |cx, call| {
        let order = call.any_attribute(&["permutation", "order"]).map_or(Some(vec![1, 0]), |it| it.integers())?;
        reform(cx, call, |tensor, _| tensor.transpose(&order))
    }),
    row("vector.step llvm.intr.stepvector", "0, 1, 2 and so on", |cx, call| {
        let ty = call.result_type()?;
        one(Item::of_tensor(&mut cx.b, ty, constant::ramp(ty.shape(), ty.tensor_element()?, 0, 1))?)
    }),
    row("vector.create_mask vector.constant_mask", "true below a limit in each dimension", mask),
    row("vector.from_elements", "a vector of its operands", |cx, call| {
        one(Item::of_scalars(&cx.b, call.result_type()?, &scalars(&call.operands)?)?)
    }),
    row("vector.to_elements", "the lanes of a vector", |cx, call| {
        let vector = call.operands.first()?;
        Some(vector.scalars(&mut cx.b)?.into_iter().map(|lane| Item::new(vector.ty.element().clone(), lane)).collect())
    }),
    row("vector.extract vector.extractelement llvm.extractelement", "a lane, or a vector of fewer dimensions", extract),
    row("vector.insert vector.insertelement", "a vector with such a part replaced", |cx, call| insert(cx, call, 0, 1)),
    row("llvm.insertelement", "a vector with one lane replaced", |cx, call| insert(cx, call, 1, 0)),
    row("vector.extract_strided_slice", "a box of lanes", |cx, call| {
        let offsets = call.integers("offsets")?;
        reform(cx, call, |tensor, shape| {
            fits_in(shape, &offsets, tensor.shape())?;
            Some(tensor.rearranged(shape, move |s, index| moved(s, index, &offsets, Add)))
        })
    }),
    row("vector.insert_strided_slice", "a vector with a box of lanes replaced", insert_slice),
    row("vector.shuffle llvm.shufflevector spirv.VectorShuffle", "lanes picked from two vectors", shuffle),
    row("vector.interleave", "the lanes of two vectors in turn", |cx, call| {
        let [first, second] = call.take::<2>()?.each_ref().map(Item::tensor);
        let ty = call.result_type()?;
        one(Item::of_tensor(&mut cx.b, ty, paired(&first?, &second?)?.reshape(ty.shape())?)?)
    }),
    row("vector.deinterleave tt.split", "the even lanes and the odd ones", unpair),
    row("vector.reduction vector.multi_reduction", "lanes combined; unknown for more than 64", reduce),
];

const MAX_REDUCED: u64 = 64;

const COMBINATIONS: &[(&str, Combine)] = &[
    ("add", Combine::Integer(Add)),
    ("mul", Combine::Integer(Mul)),
    ("and", Combine::Integer(And)),
    ("or", Combine::Integer(Or)),
    ("xor", Combine::Integer(Xor)),
    ("minsi", Combine::Integer(Min(Signed))),
    ("minui", Combine::Integer(Min(Unsigned))),
    ("maxsi", Combine::Integer(Max(Signed))),
    ("maxui", Combine::Integer(Max(Unsigned))),
    ("minnumf", Combine::Float(FloatOp::Min)),
    ("maxnumf", Combine::Float(FloatOp::Max)),
];

/// How a reduction of this kind combines values of this type.
pub fn combination(kind: &str, ty: &Type) -> Option<Combine> {
    match (look_up(COMBINATIONS, kind)?, ty.is_float()) {
        (_, true) if !ty.is_ieee() => None,
        (Combine::Integer(Add), true) => Some(Combine::Float(FloatOp::Add)),
        (Combine::Integer(Mul), true) => Some(Combine::Float(FloatOp::Mul)),
        (combine, _) => Some(combine),
    }
}

/// Makes the result from the first operand and the result's shape.
pub fn reform(
    cx: &mut Lowering<'_>,
    call: &Use<'_>,
    change: impl FnOnce(&Tensor, &[u64]) -> Option<Tensor>,
) -> Lowered {
    let ty = call.result_type()?;
    one(Item::of_tensor(&mut cx.b, ty, change(&call.operands.first()?.tensor()?, ty.shape())?)?)
}

fn mask(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let ty = call.result_type()?;
    let limits = memref::mixed(cx, call, "mask_dim_sizes", &[]).or_else(|| scalars(&call.operands))?;
    let limits = limits.into_iter().map(|limit| Tensor::splat(&[], ir::Type::I64, limit)).collect();
    let mask = Tensor::rule(ty.shape(), ir::Type::BOOL, limits, |s, limits, index| {
        let always = s.b.constant(ir::Type::BOOL, 1);
        limits.iter().enumerate().fold(always, |all, (dimension, limit)| {
            let at = index.get(dimension).copied().unwrap_or_else(|| s.index(0));
            let at = s.b.convert(at, Unsigned, ir::Type::I64);
            let limit = s.at(limit, &[]);
            let is_below = s.b.compare(Comparison::Less(Signed), at, limit);
            s.b.binary(And, all, is_below)
        })
    });
    one(Item::of_tensor(&mut cx.b, ty, mask)?)
}

/// The leading indices that an operation names. One that is out of range gives poison, so any lane will do.
fn position(cx: &mut Lowering<'_>, call: &Use<'_>, dynamic: &[Item], shape: &[u64]) -> Option<Vec<Tensor>> {
    let indices = memref::mixed(cx, call, "static_position", dynamic).or_else(|| scalars(dynamic))?;
    let clamp = |(&index, &size): (&Value, &u64)| {
        let index = cx.b.convert(index, Unsigned, ir::Type::I32);
        Tensor::splat(&[], ir::Type::I32, cx.b.binary_constant(Min(Unsigned), index, size - 1))
    };
    (indices.len() <= shape.len()).then(|| indices.iter().zip(shape).map(clamp).collect())
}

fn extract(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let (vector, dynamic) = call.operands.split_first()?;
    let position = position(cx, call, dynamic, vector.ty.shape())?;
    let ty = vector.ty.without_leading(position.len())?;
    let source = vector.tensor()?;
    let part = Tensor::rule(ty.shape(), source.ty(), [vec![source], position].concat(), |s, inputs, index| {
        let whole = inputs[1..].iter().map(|at| s.at(at, &[])).chain(index.iter().copied()).collect_vec();
        s.at(&inputs[0], &whole)
    });
    let mut part = Item::of_tensor(&mut cx.b, &ty, part)?;
    let indices = memref::mixed(cx, call, "static_position", dynamic).or_else(|| scalars(dynamic))?;
    for (&index, &size) in indices.iter().zip(vector.ty.shape()) {
        let is_inside = cx.b.compare_constant(Comparison::Less(Unsigned), index, size);
        if cx.b.constant_of(is_inside) != Some(1) {
            let operands = [part, Item::new(Type::BOOL, is_inside)];
            part = cx.map(&operands, ty.element(), |b, it| b.compute(Op::PoisonUnless, it, b.type_of(it[0])))?;
        }
    }
    one(part)
}

fn insert(cx: &mut Lowering<'_>, call: &Use<'_>, part: usize, whole: usize) -> Lowered {
    let part = &call.take::<2>()?[part];
    let whole = &call.operands[whole];
    let position = position(cx, call, &call.operands[2..], whole.ty.shape())?;
    let shape = whole.ty.shape();
    let leading = position.len();
    let inputs = [vec![part.tensor()?.reshape(&shape[leading..])?, whole.tensor()?], position].concat();
    let result = Tensor::rule(shape, inputs[1].ty(), inputs.clone(), move |s, inputs, index| {
        let always = s.b.constant(ir::Type::BOOL, 1);
        let is_inside = inputs[2..].iter().zip(index).fold(always, |all, (wanted, &at)| {
            let wanted = s.at(wanted, &[]);
            let is_equal = s.b.compare(Comparison::Equal, at, wanted);
            s.b.binary(And, all, is_equal)
        });
        s.choose(
            is_inside,
            |s, inside| if inside { s.at(&inputs[0], &index[leading..]) } else { s.at(&inputs[1], index) },
        )
    });
    one(Item::of_tensor(&mut cx.b, &whole.ty, result)?)
}

fn fits_in(part: &[u64], offsets: &[i64], whole: &[u64]) -> Option<()> {
    let offsets = offsets.iter().copied().chain(std::iter::repeat(0));
    let fits = |((&size, offset), &limit): ((&u64, i64), &u64)| {
        size.checked_add(offset as u64).is_some_and(|end| end <= limit)
    };
    (part.len() == whole.len() && part.iter().zip(offsets).zip(whole).all(fits)).then_some(())
}

fn moved(s: &mut Sampler<'_>, index: &[Value], offsets: &[i64], how: BinaryOp) -> Values {
    let offsets = offsets.iter().copied().chain(std::iter::repeat(0));
    index.iter().zip(offsets).map(|(&at, offset)| s.b.binary_constant(how, at, offset as u64)).collect()
}

fn insert_slice(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let [part, whole] = call.take()?;
    let offsets = call.integers("offsets")?;
    let shape = whole.ty.shape();
    let padded = [&vec![1; shape.len().checked_sub(part.ty.shape().len())?], part.ty.shape()].concat();
    fits_in(&padded, &offsets, shape)?;
    let inputs = vec![part.tensor()?.reshape(&padded)?, whole.tensor()?];
    let result = Tensor::rule(shape, inputs[1].ty(), inputs, move |s, inputs, index| {
        let mut inner = moved(s, index, &offsets, Sub);
        let mut is_inside = s.b.constant(ir::Type::BOOL, 1);
        for (at, &size) in inner.iter_mut().zip(&padded) {
            let is_below = s.b.compare_constant(Comparison::Less(Unsigned), *at, size);
            (*at, is_inside) =
                (s.b.binary_constant(Min(Unsigned), *at, size - 1), s.b.binary(And, is_inside, is_below));
        }
        s.choose(is_inside, |s, inside| if inside { s.at(&inputs[0], &inner) } else { s.at(&inputs[1], index) })
    });
    one(Item::of_tensor(&mut cx.b, &whole.ty, result)?)
}

fn shuffle(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let picks = call.any_attribute(&["mask", "components"])?.integers().filter(|picks| !picks.is_empty())?;
    let [first, second] = call.take()?;
    let inner = first.ty.shape().get(1..).unwrap_or_default();
    let rows = |item: &Item| item.tensor()?.reshape(&[&[*item.ty.shape().first().unwrap_or(&1)], inner].concat());
    let inputs = vec![rows(first)?, rows(second)?];
    let element = first.ty.tensor_element()?;
    let ty = Type::vector(&[&[picks.len() as u64], inner].concat(), first.ty.element().clone());
    let options = if picks.iter().all_equal() { 1 } else { picks.len() };
    let result = Tensor::rule(ty.shape(), element, inputs, move |s, inputs, index| {
        s.pick(index[0], options, |s, option| {
            let pick = picks[option] as u64;
            let split = inputs[0].shape()[0];
            let (source, row) = if pick < split { (&inputs[0], pick) } else { (&inputs[1], pick - split) };
            if row >= source.shape()[0] {
                return s.b.compute(Op::Any, &[], element);
            }
            let index = [&[s.index(row)], &index[1..]].concat();
            s.at(source, &index)
        })
    });
    one(Item::of_tensor(&mut cx.b, &ty, result)?)
}

/// The two tensors along a new last dimension.
pub fn paired(first: &Tensor, second: &Tensor) -> Option<Tensor> {
    let shape = [first.shape(), &[2]].concat();
    let inputs = vec![first.clone(), second.clone()];
    (first.shape() == second.shape()).then(|| {
        Tensor::rule(&shape, first.ty(), inputs, |s, inputs, index| {
            let side = index[index.len() - 1];
            let inner = &index[..index.len() - 1];
            s.pick(side, 2, |s, side| s.at(&inputs[side], inner))
        })
    })
}

fn unpair(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let ty = call.results.iter().find_map(|result| result.ty.as_ref())?;
    let pairs = call.operands.first()?.tensor()?.reshape(&[ty.shape(), &[2]].concat())?;
    let half =
        |side| pairs.rearranged(ty.shape(), move |s, index| index.iter().copied().chain([s.index(side)]).collect());
    [0, 1].into_iter().map(|side| Item::of_tensor(&mut cx.b, ty, half(side))).collect()
}

/// `vector [, accumulator]`
fn reduce(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let vector = call.operands.first()?;
    let ty = call.result_type()?;
    let op = match combination(call.word("kind")?, ty)? {
        Combine::Integer(op) => Op::Binary(op, ir::Flags::NONE),
        Combine::Float(op) => Op::Float(op),
    };
    let reduced = call.integers("reduction_dims").unwrap_or_else(|| vec![0]);
    let kept = (0..vector.ty.shape().len() as i64).filter(|dimension| !reduced.contains(dimension));
    let source = vector.tensor()?.transpose(&kept.chain(reduced.iter().copied()).collect_vec())?;
    let length = Some(count(source.shape()) / count(ty.shape())).filter(|length| (1..=MAX_REDUCED).contains(length))?;
    let mut inputs = vec![source.reshape(&[ty.shape(), &[length]].concat())?];
    if let Some(start) = call.operands.get(1) {
        inputs.push(start.tensor()?.reshape(ty.shape())?);
    }
    let result = Tensor::rule(ty.shape(), source.ty(), inputs, move |s, inputs, index| {
        let lane = |s: &mut Sampler<'_>, at| {
            let index = [index, &[s.index(at)]].concat();
            s.at(&inputs[0], &index)
        };
        let (first, rest) = match inputs.get(1) {
            Some(start) => (s.at(start, index), 0..length),
            None => (lane(s, 0), 1..length),
        };
        rest.fold(first, |total, at| {
            let next = lane(s, at);
            s.b.compute(op.clone(), &[total, next], inputs[0].ty())
        })
    });
    one(Item::of_tensor(&mut cx.b, ty, result)?)
}
