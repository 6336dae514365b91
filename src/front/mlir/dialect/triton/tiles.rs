//! Block pointers and tensor descriptors: windows onto a strided tensor, which leave out what lies past its edges.
//!
//! Both are a base, the tensor's sizes and its strides. A block pointer also has the offsets of its window.

use itertools::Itertools;

use super::memory::Cells;
use crate::front::label::Label;
use crate::front::mlir::dialect::{Row, unknown};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Sampler, Tensor, Use, nothing, one, scalars};
use crate::front::mlir::syntax::{Shaped, Type};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Div, Mul};
use crate::ir::Sign::Signed;
use crate::ir::{self, Atomicity, Comparison, ParameterKind, Update, Value};

pub const ROWS: &[Row] = &[
    row("tt.make_tensor_ptr", "a block pointer", |cx, call| {
        one(Item::of_scalars(&cx.b, call.result_type()?, &scalars(&call.operands)?)?)
    }),
    row("tt.advance", "a block pointer with its window moved", |cx, call| {
        let (pointer, steps) = call.operands.split_first()?;
        let mut parts = pointer.scalars(&mut cx.b)?;
        for (offset, step) in parts.iter_mut().rev().zip(scalars(steps)?.into_iter().rev()) {
            *offset = cx.b.binary(Add, *offset, step);
        }
        one(Item::of_scalars(&cx.b, &pointer.ty, &parts)?)
    }),
    row("tt.make_tensor_descriptor", "a descriptor", |cx, call| {
        one(descriptor(cx, call.result_type()?, &scalars(&call.operands)?)?)
    }),
    row("ttng.tensormap_create", "writes a descriptor", write_map),
    row("ttng.tensormap_fenceproxy_acquire", "no effect", unknown),
    row("ttng.reinterpret_tensor_descriptor", "the descriptor that the kernel wrote there", |cx, call| {
        let parts = cx.descriptors.get(&call.scalar(0)?)?.clone();
        one(descriptor(cx, call.result_type()?, &parts)?)
    }),
    row("tt.descriptor_load tt.experimental_descriptor_load", "a load of a window", |cx, call| {
        let cells = described(cx, call, &call.operands[call.operands.len().min(1)..])?;
        let padding = Item::unknown(&mut cx.b, &cells.ty, "padding");
        let padding = if cells.ty.is_float() { padding } else { zero(cx, &cells)? };
        let loaded = cells.load(cx, call, Some(&padding))?;
        let ty = call.result_type()?;
        one(Item::of_tensor(&mut cx.b, ty, loaded.tensor()?.reshape(ty.shape())?)?)
    }),
    row("tt.descriptor_store tt.experimental_descriptor_store", "a store of a window", |cx, call| {
        described(cx, call, call.operands.get(2..)?)?.store(cx, &call.operands[1])
    }),
    row("tt.descriptor_reduce", "atomic updates of a window", |cx, call| {
        let cells = described(cx, call, call.operands.get(2..)?)?;
        Cells { atomic: Some(Atomicity::RELAXED), ..cells }.update(cx, call, Update::Other, &call.operands[1..2])
    }),
    row("tt.descriptor_gather", "a load of rows that a tensor picks", |cx, call| {
        let cells = rows(cx, call)?;
        one(cells.load(cx, call, None)?)
    }),
    row("tt.descriptor_scatter", "a store of rows that a tensor picks", |cx, call| {
        let values = call.operands.get(3)?;
        rows(cx, call)?.store(cx, values)
    }),
    row("ttng.async_tma_copy_global_to_local ttng.async_tma_gather", "a load of a window", |cx, call| {
        let cells = in_window(cx, call)?;
        let enabled = call.operands.last()?.scalar()?;
        cx.branches(&[enabled], |cx, side| if side == 0 { cells.touch(cx, call).or_else(nothing) } else { nothing() })
    }),
    row("ttng.async_tma_copy_local_to_global ttng.async_tma_scatter", "a store of a window", |cx, call| {
        let cells = in_window(cx, call)?;
        let values = Item::unknown(&mut cx.b, &cells.ty, "shared memory");
        cells.store(cx, &values)
    }),
    row("ttng.async_tma_reduce", "atomic updates of a window", |cx, call| {
        Cells { atomic: Some(Atomicity::RELAXED), ..in_window(cx, call)? }.update(cx, call, Update::Other, &[])
    }),
];

/// The cells of a window. `coordinates` holds, for each dimension, where every element lies along it.
fn window(block: &Shaped, parts: &[Value], coordinates: Vec<Tensor>, checked: Vec<usize>) -> Option<Cells> {
    let rank = coordinates.len();
    let bytes = block.element.size()?;
    block.element.scalar().filter(|_| parts.len() > 2 * rank && checked.iter().all(|&it| it < rank))?;
    let with = |scalars: &[Value]| {
        let scalars = scalars.iter().map(|&value| Tensor::splat(&[], ir::Type::I64, value));
        coordinates.iter().cloned().chain(scalars).collect_vec()
    };
    let base = Tensor::splat(&[], ir::Type::Pointer, parts[0]);
    let inputs = [with(&parts[1 + rank..=2 * rank]), vec![base]].concat();
    let pointers = Tensor::rule(&block.shape, ir::Type::Pointer, inputs, move |s, inputs, index| {
        (0..rank).fold(s.at(&inputs[2 * rank], &[]), |pointer, dimension| {
            let at = s.at(&inputs[dimension], index);
            let stride = s.at(&inputs[rank + dimension], &[]);
            let distance = s.b.binary(Mul, at, stride);
            s.b.offset(pointer, distance, bytes)
        })
    });
    let is_checked = !checked.is_empty();
    let mask = Tensor::rule(&block.shape, ir::Type::BOOL, with(&parts[1..=rank]), move |s, inputs, index| {
        checked.iter().fold(s.b.constant(ir::Type::BOOL, 1), |all, &dimension| {
            let at = s.at(&inputs[dimension], index);
            let size = s.at(&inputs[rank + dimension], &[]);
            let from_start = s.b.compare_constant(Comparison::GreaterEqual(Signed), at, 0);
            let before_end = s.b.compare(Comparison::Less(Signed), at, size);
            [from_start, before_end].into_iter().fold(all, |all, holds| s.b.binary(And, all, holds))
        })
    });
    let ty = Type::tensor(&block.shape, block.element.clone());
    Some(Cells { pointers, mask: is_checked.then_some(mask), ty, atomic: None })
}

fn widened(s: &mut Sampler<'_>, value: Value) -> Value {
    s.b.convert(value, Signed, ir::Type::I64)
}

/// The index along one dimension, plus `offset`.
fn coordinate(shape: &[u64], dimension: usize, offset: Value) -> Tensor {
    Tensor::rule(shape, ir::Type::I64, vec![Tensor::splat(&[], ir::Type::I32, offset)], move |s, inputs, index| {
        let offset = s.at(&inputs[0], &[]);
        let offset = widened(s, offset);
        let at = widened(s, index[dimension]);
        s.b.binary(Add, offset, at)
    })
}

fn at_offsets(block: &Shaped, parts: &[Value], offsets: &[Value], checked: Vec<usize>) -> Option<Cells> {
    (offsets.len() == block.shape.len()).then_some(())?;
    let coordinates = offsets.iter().enumerate().map(|(dimension, &it)| coordinate(&block.shape, dimension, it));
    window(block, parts, coordinates.collect(), checked)
}

/// `Some(None)` if the first operand is no block pointer.
pub fn block(cx: &mut Lowering<'_>, call: &Use<'_>) -> Option<Option<Cells>> {
    let pointer = call.operands.first()?;
    let Some(Type::Tensor(block)) = pointer.ty.pointee() else { return Some(None) };
    let parts = pointer.scalars(&mut cx.b)?;
    let checked = call.integers("boundaryCheck").unwrap_or_default();
    let checked = checked.into_iter().map(|dimension| dimension as usize).collect();
    at_offsets(block, &parts, parts.get(1 + 2 * block.shape.len()..)?, checked).map(Some)
}

pub fn padding(cx: &mut Lowering<'_>, call: &Use<'_>, cells: &Cells) -> Option<Item> {
    (call.attribute("padding")?.case(&["", "zero"]) == Some("zero")).then(|| zero(cx, cells))?
}

fn zero(cx: &mut Lowering<'_>, cells: &Cells) -> Option<Item> {
    Item::filled(&mut cx.b, cells.ty.element(), |b, ty| b.constant(ty, 0))
}

fn descriptor(cx: &mut Lowering<'_>, ty: &Type, parts: &[Value]) -> Option<Item> {
    let (&base, numbers) = parts.split_first()?;
    let numbers = numbers.iter().map(|&number| cx.b.convert(number, Signed, ir::Type::I64));
    let parts = [base].into_iter().chain(numbers).collect_vec();
    Item::of_scalars(&cx.b, ty, &parts)
}

fn described(cx: &mut Lowering<'_>, call: &Use<'_>, offsets: &[Item]) -> Option<Cells> {
    let descriptor = call.operands.first()?;
    let Type::Descriptor(block) = &descriptor.ty else { return None };
    at_offsets(block, &descriptor.scalars(&mut cx.b)?, &scalars(offsets)?, (0..block.shape.len()).collect())
}

/// For an operation whose offsets follow the descriptor, and that has no other 32-bit operands.
fn in_window(cx: &mut Lowering<'_>, call: &Use<'_>) -> Option<Cells> {
    if call.operands.get(1)?.ty.shaped().is_some() {
        return rows(cx, call);
    }
    let offsets = call.operands.iter().filter(|operand| operand.ty == Type::Integer(32)).cloned().collect_vec();
    described(cx, call, &offsets)
}

/// `descriptor, rows, column`
fn rows(cx: &mut Lowering<'_>, call: &Use<'_>) -> Option<Cells> {
    let [descriptor, rows, column] = call.take()?;
    let (Type::Descriptor(row), rows) = (&descriptor.ty, rows.tensor()?) else { return None };
    let (&[height], &[_, width]) = (rows.shape(), &row.shape[..]) else { return None };
    let block = &Shaped { shape: vec![height, width], element: row.element.clone() };
    let rows = Tensor::rule(&block.shape, ir::Type::I64, vec![rows], |s, inputs, index| {
        let row = s.at(&inputs[0], &index[..1]);
        widened(s, row)
    });
    let coordinates = vec![rows, coordinate(&block.shape, 1, column.scalar()?)];
    window(block, &descriptor.scalars(&mut cx.b)?, coordinates, vec![0, 1])
}

/// The hardware lists dimensions from the fastest on, and gives the strides of the others in bytes.
fn write_map(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let address = call.scalar(0)?;
    let base = call.operands.get(1)?;
    let sizes = scalars(call.group(3))?;
    let pitches = scalars(call.group(4))?;
    let bytes = base.ty.pointee()?.size()?;
    let strides = pitches.iter().rev().map(|&pitch| cx.b.binary_constant(Div(Signed), pitch, bytes)).collect_vec();
    let parts = [base.scalar()?].into_iter().chain(sizes.into_iter().rev()).chain(strides).chain([cx.index(1)]);
    // A map that is written twice could hold either.
    cx.descriptors.insert(address, parts.collect()).is_none().then(Vec::new)
}

impl Lowering<'_> {
    /// Completes the descriptors that the host passes. Triton passes the sizes and strides of each right after it.
    pub fn describe_tensor_maps(&mut self, parameters: &mut [Item]) -> Option<()> {
        for at in 0..parameters.len() {
            let (ty, Some(base)) = (parameters[at].ty.clone(), parameters[at].scalar()) else { continue };
            let Type::Descriptor(block) = &ty else { continue };
            let fields = [("dim", 32), ("stride", 64)].into_iter().cartesian_product(0..block.shape.len());
            let passed = parameters.get(at + 1..=at + 2 * block.shape.len());
            let is_alike =
                |passed: &&[Item]| fields.clone().zip(*passed).all(|(((_, bits), _), it)| it.ty == Type::Integer(bits));
            let mut numbers = match passed.filter(is_alike) {
                Some(passed) => scalars(passed)?,
                None => {
                    let declare = |((field, bits), dimension)| {
                        let name = format!("arg{at}.{field}{dimension}");
                        Label { position: Some(name.clone()), name }.declare(&mut self.b, ParameterKind::Integer(bits))
                    };
                    fields.map(declare).collect()
                }
            };
            // The hardware takes the last dimension to be contiguous.
            *numbers.last_mut()? = self.index(1);
            parameters[at] = descriptor(self, &ty, &[vec![base], numbers].concat())?;
        }
        Some(())
    }
}
