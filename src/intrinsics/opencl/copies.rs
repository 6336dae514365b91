//! Accesses of more than one element: vector loads and stores, and those that a group makes together.

use super::conversions::resize_float;
use super::request::{Choice, either, to_i32};
use super::synchronisation::{Dialect, converge};
use super::{Kind, MatrixType, Operand, Request, Row, images};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

/// How many events one wait may list.
const MAX_EVENTS: u64 = 64;
/// How many of them are looked at when their number is not a constant.
const MAX_VARIABLE_EVENTS: u64 = 8;

pub const ROWS: &[Row] = &[
    row("vload*", "one load of n elements at n times the offset", vector_load),
    row("vstore*", "one store of n elements at n times the offset", vector_store),
    row("Load", "load", |b, r| Some(b.emit(Action::Load(Access::plain(r.scalar(0)?)), r.results).to_vec())),
    row("Store", "store", |b, r| store(b, r.scalar(0)?, &r.operands.get(1)?.lanes)),
    row("async_work_group_copy", "one copy by the block, in flight until its event is awaited", |b, r| {
        let [to, from, count, event] = &r.operands[..] else { return None };
        let stride = b.constant(Type::I64, 1);
        group_copy(b, Scope::Block, [to, from], [count.scalar()?, stride, event.scalar()?])
    }),
    row("async_work_group_strided_copy", "the same, with a stride on the global side", |b, r| {
        let [_, _, count, stride, event] = r.scalars()?;
        group_copy(b, Scope::Block, [&r.operands[0], &r.operands[1]], [count, stride, event])
    }),
    row("GroupAsyncCopy", "the same, by a block or a warp", |b, r| {
        let [scope, _, _, count, stride, event] = r.scalars()?;
        Dialect::Spirv.scope(b, scope).emit(b, r.results, &mut |b, scope| {
            group_copy(b, scope, [&r.operands[1], &r.operands[2]], [count, stride, event])
        })
    }),
    row("UntypedGroupAsyncCopyKHR", "the same, with the size of an element", |b, r| {
        let [scope, _, _, bytes, count, stride, event] = r.scalars()?;
        let kind = Kind::Pointer { bytes: b.constant_of(bytes), sign: None };
        let to = Operand { kind, ..r.operands[1].clone() };
        Dialect::Spirv
            .scope(b, scope)
            .emit(b, r.results, &mut |b, scope| group_copy(b, scope, [&to, &r.operands[2]], [count, stride, event]))
    }),
    row("wait_group_events GroupWaitEvents", "ends the copies of the listed events, for the whole group", wait),
    row(
        "intel_sub_group_block_read* SubgroupBlockReadINTEL SubgroupImageBlockReadINTEL \
         intel_sub_group_media_block_read* SubgroupImageMediaBlockReadINTEL",
        "lane l reads component k at `l + k * warp_size`; of an image, any texel",
        block_read,
    ),
    row(
        "intel_sub_group_block_write* SubgroupBlockWriteINTEL SubgroupImageBlockWriteINTEL \
         intel_sub_group_media_block_write* SubgroupImageMediaBlockWriteINTEL",
        "the matching store",
        block_write,
    ),
    row("Subgroup2DBlockLoad*", "the warp reads the part of a rectangle that lies inside a matrix", |b, r| {
        let (own, shape) = r.operands.split_last()?;
        rectangle(b, shape, own.scalar()?, false)
    }),
    row("Subgroup2DBlockStoreINTEL", "the matching store", |b, r| {
        let mut shape = r.operands.clone();
        let own = (shape.len() > 4).then(|| shape.remove(4))?;
        rectangle(b, &shape, own.scalar()?, true)
    }),
    row("CooperativeMatrixLoadKHR CooperativeMatrixLoadNV", "the group reads a tile, row by row", |b, r| {
        let Kind::Matrix(matrix) = r.result else { return None };
        tile(b, r, matrix, r.operands.get(1..)?, false)?;
        r.unknown(b)
    }),
    row("CooperativeMatrixStoreKHR CooperativeMatrixStoreNV", "the group writes a tile, row by row", |b, r| {
        let Kind::Matrix(matrix) = r.operands.get(1)?.kind else { return None };
        tile(b, r, matrix, r.operands.get(2..)?, true)
    }),
    row(
        "CooperativeMatrixMulAdd* CooperativeMatrixLength* CooperativeMatrixConvertNV CooperativeMatrixTransposeNV \
         CreateTensor* TensorLayout* TensorView*",
        "unknown value",
        |b, r| r.unknown(b),
    ),
    row("CooperativeVectorLoadNV", "load at a byte offset", |b, r| {
        let access = Access::plain(b.offset(r.scalar(0)?, r.scalar(1)?, 1));
        Some(b.emit(Action::Load(access), r.results).to_vec())
    }),
    row("CooperativeVectorStoreNV", "store at a byte offset", |b, r| {
        let address = b.offset(r.scalar(0)?, r.scalar(1)?, 1);
        store(b, address, &r.operands.get(2)?.lanes)
    }),
    row("MaskedGatherINTEL", "one load for each lane that the mask enables", |b, r| {
        r.zip(b, |b, [pointer, _, enabled, otherwise], ty| {
            let loaded = b.emit(Action::Load(Access { mask: Some(enabled), ..Access::plain(pointer) }), &[ty])[0];
            Some(b.select(enabled, loaded, otherwise))
        })
    }),
    row("MaskedScatterINTEL", "one store for each lane that the mask enables", |b, r| {
        let [values, pointers, _, mask] = &r.operands[..] else { return None };
        for (&value, &pointer, &enabled) in itertools::izip!(&values.lanes, &pointers.lanes, &mask.lanes) {
            b.effect(Action::Store(Access { mask: Some(enabled), ..Access::plain(pointer) }, [value][..].into()));
        }
        Some(Vec::new())
    }),
    row(
        "prefetch intel_sub_group_block_prefetch* SubgroupBlockPrefetchINTEL CooperativeMatrixPrefetchINTEL \
         UntypedPrefetchKHR Subgroup2DBlockPrefetchINTEL",
        "nothing",
        |_, r| (r.operands.len() > 1 || r.name != "prefetch").then(Vec::new),
    ),
];

fn store(b: &mut Builder, pointer: Value, values: &[Value]) -> Lowered {
    b.effect(Action::Store(Access::plain(pointer), values.into()));
    Some(Vec::new())
}

/// The aligned forms, such as `vloada_half3`, step by a power of two, and need an address that is a multiple of it.
fn vector_access(b: &mut Builder, r: &Request<'_>, first: usize, element: Type, count: usize) -> Option<Access> {
    let is_aligned = r.name.contains("a_half");
    let step = element.bytes() * if is_aligned { count.next_power_of_two() } else { count } as u64;
    let offset = b.convert(r.scalar(first)?, Sign::Signed, Type::I64);
    let access = Access::plain(b.offset(r.scalar(first + 1)?, offset, step));
    Some(if is_aligned { b.aligned(access, step) } else { access })
}

fn vector_load(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let result = *r.results.first()?;
    let element = if r.name.contains("_half") { Type::I16 } else { result };
    let access = vector_access(b, r, 0, element, r.results.len())?;
    let loaded = b.emit(Action::Load(access), &vec![element; r.results.len()]);
    Some(loaded.iter().map(|&lane| resize_float(b, lane, result, "")).collect())
}

fn vector_store(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let mut values = r.operands.first()?.lanes.clone();
    if r.name.contains("_half") {
        let rounding = if r.name.ends_with("_r") { "_rt?" } else { &r.name };
        values.iter_mut().for_each(|value| *value = resize_float(b, *value, Type::I16, rounding));
    }
    let access = vector_access(b, r, 1, b.type_of(*values.first()?), values.len())?;
    b.effect(Action::Store(access, values.into()));
    Some(Vec::new())
}

fn span(made_by: Scope, pointer: Value, length: Value) -> CopySide {
    CopySide { access: Access { made_by, ..Access::plain(pointer) }, length }
}

fn bytes_of(b: &mut Builder, count: Value, element_bytes: u64) -> Value {
    let count = b.convert(count, Sign::Unsigned, Type::I64);
    b.binary_constant(BinaryOp::Mul, count, element_bytes)
}

/// A copy that is given an event joins it; otherwise it gets a new one.
fn group_copy(b: &mut Builder, scope: Scope, [to, from]: [&Operand; 2], [count, stride, event]: [Value; 3]) -> Lowered {
    let element_bytes = to.pointee_bytes()?;
    let to_shared = to.space == Some(Space::Shared);
    let to = to.scalar()?;
    let from = from.scalar()?;
    b.interface().take_for_granted("all work-items give an asynchronous group copy the same arguments");
    converge(b, scope);
    let fresh = b.compute(Op::Token, &[], b.type_of(event));
    let token = if b.constant_of(event) == Some(0) {
        fresh
    } else {
        let is_new = b.compare_constant(Comparison::Equal, event, 0);
        b.select(is_new, fresh, event)
    };
    let copy = |b: &mut Builder, to, from, length| {
        let [to, from] = [to, from].map(|pointer| {
            let access = Access { made_by: scope, ..Access::plain(pointer) };
            Some(CopySide { access: b.aligned(access, 1 << element_bytes.max(1).trailing_zeros()), length })
        });
        b.transfer(to, from, None, Completion::Token(token));
    };
    if b.constant_of(stride) == Some(1) {
        let length = bytes_of(b, count, element_bytes);
        copy(b, to, from, length);
    } else {
        let count = element_count(b, count);
        let length = b.constant(Type::I64, element_bytes);
        let stride = b.convert(stride, Sign::Unsigned, Type::I64);
        b.each(count, |b, index| {
            let dense = b.convert(index, Sign::Unsigned, Type::I64);
            let spread = b.binary(BinaryOp::Mul, dense, stride);
            let (to_index, from_index) = if to_shared { (dense, spread) } else { (spread, dense) };
            let to = b.offset(to, to_index, element_bytes);
            let from = b.offset(from, from_index, element_bytes);
            copy(b, to, from, length);
        });
    }
    Some(vec![token])
}

/// Clamped, so that a huge count does not wrap round to a small one.
fn element_count(b: &mut Builder, count: Value) -> Value {
    let count = b.binary_constant(BinaryOp::Min(Sign::Unsigned), count, i32::MAX as u64);
    to_i32(b, count)
}

fn wait(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let (scope, count, list) = match r.lanes()[..] {
        [count, list] => (Choice::fixed(Scope::Block), count, list),
        [scope, count, list] => (Dialect::Spirv.scope(b, scope), count, list),
        _ => return None,
    };
    let event_bytes = r.operands.last()?.pointee_bytes().unwrap_or(Type::Pointer.bytes());
    scope.emit(b, &[], &mut |b, scope| {
        converge(b, scope);
        Some(Vec::new())
    })?;
    let listed = b.constant_of(count).unwrap_or(MAX_VARIABLE_EVENTS).min(MAX_EVENTS);
    for index in 0..=listed {
        let is_listed = b.compare_constant(Comparison::Greater(Sign::Signed), count, index);
        either(b, is_listed, &[], &mut |b, is_listed| {
            if is_listed && index == listed {
                b.unsupported("a wait for this many events");
            } else if is_listed {
                let place = b.offset_constant(list, index * event_bytes);
                let event = b.load(place, Type::Pointer);
                b.effect(Action::Wait(Wait::Token(event)));
            }
            Some(Vec::new())
        })?;
    }
    Some(Vec::new())
}

fn block_address(b: &mut Builder, pointer: Value, component: usize, ty: Type) -> Value {
    let lane = b.builtin(Builtin::Lane);
    let width = b.builtin(Builtin::WarpSize);
    let start = b.binary_constant(BinaryOp::Mul, width, component as u64);
    let index = b.binary(BinaryOp::Add, start, lane);
    b.offset(pointer, index, ty.bytes())
}

fn block_read(b: &mut Builder, r: &Request<'_>) -> Lowered {
    converge(b, Scope::Warp);
    let Some([pointer]) = r.scalars() else { return images::read_any(b, r) };
    let read = |(component, &ty)| {
        let address = block_address(b, pointer, component, ty);
        b.load(address, ty)
    };
    Some(r.results.iter().enumerate().map(read).collect())
}

fn block_write(b: &mut Builder, r: &Request<'_>) -> Lowered {
    converge(b, Scope::Warp);
    let [pointer, data] = &r.operands[..] else { return images::write_any(b, r) };
    for (component, &value) in data.lanes.iter().enumerate() {
        let address = block_address(b, pointer.scalar()?, component, b.type_of(value));
        b.store(address, value);
    }
    Some(Vec::new())
}

/// `shape` is the element's size, the width, height and number of blocks side by side, then the matrix's address, width
/// in bytes, height and pitch, and the rectangle's corner in elements. `own` is this lane's share, in private memory.
fn rectangle(b: &mut Builder, shape: &[Operand], own: Value, writes: bool) -> Lowered {
    use BinaryOp::{Add, Div, Max, Min, Mul, Sub};
    let lanes: Vec<_> = shape.iter().flat_map(|operand| operand.lanes.iter().copied()).collect();
    let [element, columns, rows, blocks, base, width, height, pitch, x, y] = lanes[..] else { return None };
    let numbers = [element, columns, rows, blocks, width, height, pitch, x, y];
    let [element, columns, lines, blocks, width, height, pitch, x, y] =
        numbers.map(|it| b.convert(it, Sign::Signed, Type::I64));
    converge(b, Scope::Warp);
    let block_bytes = b.binary(Mul, columns, element);
    let left = b.binary(Mul, x, element);
    let line_bytes = b.binary(Mul, block_bytes, blocks);
    let start = b.binary_constant(Max(Sign::Signed), left, 0);
    let right = b.binary(Add, left, line_bytes);
    let end = b.binary(Min(Sign::Signed), right, width);
    let end = b.binary(Max(Sign::Signed), end, start);
    let length = b.binary(Sub, end, start);
    let corner = b.offset(base, start, 1);
    b.each(rows, |b, row| {
        let row = b.convert(row, Sign::Unsigned, Type::I64);
        let row = b.binary(Add, y, row);
        let is_inside = b.compare(Comparison::Less(Sign::Unsigned), row, height);
        let offset = b.binary(Mul, row, pitch);
        let mut line = span(Scope::Warp, b.offset(corner, offset, 1), length);
        line.access.mask = Some(is_inside);
        b.touch(line, writes);
    });
    let bytes = b.binary(Mul, line_bytes, lines);
    let warp = b.builtin(Builtin::WarpSize);
    let warp = b.convert(warp, Sign::Unsigned, Type::I64);
    let share = b.binary(Div(Sign::Unsigned), bytes, warp);
    let share = b.binary(Max(Sign::Unsigned), share, element);
    b.touch(span(Scope::Thread, own, share), !writes);
    Some(Vec::new())
}

/// `shape` is `layout, stride` in the KHR instructions, and `stride, column-major` in NVIDIA's.
fn tile(b: &mut Builder, r: &Request<'_>, matrix: MatrixType, shape: &[Operand], writes: bool) -> Lowered {
    let first = shape.first()?.scalar()?;
    let second = shape.get(1)?.scalar()?;
    let (layout, stride) = if r.name.ends_with("NV") { (second, first) } else { (first, second) };
    let pointer = r.scalar(0)?;
    let unit = r.operands[0].pointee_bytes().unwrap_or(matrix.element_bytes);
    let scope = [Scope::Block, Scope::Warp].get(matrix.scope.checked_sub(2)? as usize).copied()?;
    let layouts = [(0, Some((matrix.rows, matrix.columns))), (1, Some((matrix.columns, matrix.rows)))];
    converge(b, scope);
    Choice::by_code(b, layout, &layouts, None).emit(b, &[], &mut |b, shape| {
        let Some((lines, width)) = shape else {
            b.unsupported("a cooperative matrix in a packed layout");
            return Some(Vec::new());
        };
        let length = bytes_of(b, width, matrix.element_bytes);
        let pitch = bytes_of(b, stride, unit);
        b.each(lines, |b, line| {
            let line = b.convert(line, Sign::Unsigned, Type::I64);
            let start = b.binary(BinaryOp::Mul, line, pitch);
            let line = span(scope, b.offset(pointer, start, 1), length);
            b.touch(line, writes);
        });
        Some(Vec::new())
    })
}
