//! Copies, fills, masked accesses and masked addresses.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::Row;
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("memcpy memcpy.inline memmove", "reads one range and writes another", |b, call| {
        let [to, from, length] = call.scalars()?;
        transfer(b, call, to, Some(from), None, length)
    }),
    row("memset memset.inline", "writes a range", |b, call| {
        let [to, byte, length] = call.scalars()?;
        transfer(b, call, to, None, Some(byte), length)
    }),
    row("masked.load masked.gather masked.expandload", "loads the enabled elements", |b, call| {
        let [.., mask, fallback] = call.arguments else { return None };
        let accesses = enabled_elements(b, call, call.lanes(0)?, &mask.lanes, &fallback.lanes)?;
        let load = |((access, &enabled), &fallback)| {
            let loaded = b.emit(Action::Load(access), &[b.type_of(fallback)])[0];
            b.select(enabled, loaded, fallback)
        };
        Some(accesses.into_iter().zip(&mask.lanes).zip(&fallback.lanes).map(load).collect())
    }),
    row("masked.store masked.scatter masked.compressstore", "stores the enabled elements", |b, call| {
        let [values, pointers, .., mask] = call.arguments else { return None };
        let accesses = enabled_elements(b, call, &pointers.lanes, &mask.lanes, &values.lanes)?;
        for (access, &value) in accesses.into_iter().zip(&values.lanes) {
            b.effect(Action::Store(access, Values::from_slice(&[value])));
        }
        Some(Vec::new())
    }),
    row("ptrmask", "clears bits of an address", |b, call| {
        call.map(|[pointer, mask]| {
            let address = b.convert(pointer, Sign::Unsigned, Type::I64);
            let mask = b.convert(mask, Sign::Signed, Type::I64);
            let masked = b.binary(BinaryOp::And, address, mask);
            b.convert(masked, Sign::Unsigned, Type::Pointer)
        })
    }),
];

fn transfer(
    b: &mut Builder,
    call: &Call<'_>,
    to: Value,
    from: Option<Value>,
    fill: Option<Value>,
    length: Value,
) -> Lowered {
    let length = b.convert(length, Sign::Unsigned, Type::I64);
    let mut span = |pointer, position: usize| {
        let access = b.aligned(Access::plain(pointer), call.arguments[position].alignment.unwrap_or(1));
        CopySide { access, length }
    };
    let [to, from] = [Some(span(to, 0)), from.map(|from| span(from, 1))];
    b.transfer(to, from, fill, Completion::Now);
    Some(Vec::new())
}

/// One masked access for each of `values`: at its own pointer, at its place, or next to the last enabled one.
fn enabled_elements(
    b: &mut Builder,
    call: &Call<'_>,
    pointers: &[Value],
    mask: &[Value],
    values: &[Value],
) -> Option<Vec<Access>> {
    let ty = b.type_of(*values.first()?);
    if mask.len() != values.len() || !ty.bits().is_multiple_of(8) {
        return None;
    }
    let is_packed = call.has_word("expandload") || call.has_word("compressstore");
    let mut position = b.constant(Type::I32, 0);
    let access = |(index, &enabled): (usize, &Value)| {
        let pointer =
            if let &[start] = pointers { b.offset(start, position, ty.bytes()) } else { *pointers.get(index)? };
        let step = if is_packed { b.convert(enabled, Sign::Unsigned, Type::I32) } else { b.constant(Type::I32, 1) };
        position = b.binary(BinaryOp::Add, position, step);
        Some(Access { mask: Some(enabled), ..Access::plain(pointer) })
    };
    mask.iter().enumerate().map(access).collect()
}
