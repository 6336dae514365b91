//! The bytes of shared memory that a matrix descriptor stands for, as `wgmma` and `tcgen05` read them.
//!
//! An operand is made of core matrices, each of 8 rows of 16 bytes. A swizzle widens the rows, and moves chunks only
//! within their row.

use super::memory::span;
use crate::flow::{self, Builder};
use crate::ir::BinaryOp::{Add, And, Div, Mul, ShiftLeft, ShiftRight, Sub};
use crate::ir::*;

const CORE_ROWS: u64 = 8;
const CHUNK_BYTES: u64 = Swizzle::CHUNK_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// Each row has 32 bytes along K.
    Rows,
    /// Each has 16.
    HalfRows,
    /// Of elements of 16 bits, with K outermost.
    Transposed,
}

/// `rows` is the size that is not K, as an `i32`.
pub(super) fn read(builder: &mut Builder, descriptor: Value, rows: Value, layout: Layout, queue: Queue) {
    let buffer = builder.compute(Op::Opaque(flow::DESCRIBED_BUFFER.into()), &[descriptor], Type::Pointer);
    let mut field = |first: u64, bits: u32, unit: u64| {
        let shifted = builder.binary_constant(ShiftRight(Sign::Unsigned), descriptor, first);
        let narrow = builder.convert(shifted, Sign::Unsigned, Type::I32);
        let value = builder.binary_constant(And, narrow, mask(bits));
        builder.binary_constant(Mul, value, unit)
    };
    let [first, leading, stride] = [0, 16, 32].map(|first| field(first, 14, CHUNK_BYTES));
    let swizzle = field(62, 2, 1);
    // `tcgen05` has one more swizzle, and a leading offset that is an address. What they read is left open.
    let modes = [61, 52].map(|bit| field(bit, 1, u64::from(queue == Queue::Tensor)));
    let modes = builder.binary(Add, modes[0], modes[1]);
    let is_known = builder.compare_constant(Comparison::Equal, modes, 0);
    let [none, one, chunk, widest] = [0, 1, CHUNK_BYTES, 256].map(|it| builder.constant(Type::I32, it));
    let cores = builder.binary_constant(Div(Sign::Unsigned), rows, CORE_ROWS);
    let across = builder.binary(Mul, cores, chunk);
    let is_plain = builder.compare_constant(Comparison::Equal, swizzle, 0);
    let swizzled = builder.binary(ShiftRight(Sign::Unsigned), widest, swizzle);
    let width = builder.select(is_plain, chunk, swizzled);
    let piece = builder.binary_constant(Mul, width, CORE_ROWS);
    let row_mask = builder.binary(Sub, none, width);
    let start = builder.binary(And, first, row_mask);
    let column = builder.binary(Sub, first, start);
    // Pieces come in pairs along K: `inner` apart within a pair, and `outer` from one pair to the next.
    let (count, length, inner, outer) = if layout == Layout::Transposed {
        let padded = builder.binary(Add, width, across);
        let padded = builder.binary(Sub, padded, one);
        let columns = builder.binary(Div(Sign::Unsigned), padded, width);
        let count = builder.binary(ShiftLeft, columns, one);
        (count, piece, builder.select(is_plain, leading, stride), builder.select(is_plain, stride, leading))
    } else {
        let is_dense = builder.compare(Comparison::Equal, stride, piece);
        let all = builder.binary(Mul, piece, cores);
        let [count, length] =
            [(one, cores), (all, piece)].map(|(dense, sparse)| builder.select(is_dense, dense, sparse));
        let [pairs, twice] = [cores, stride].map(|it| builder.binary(ShiftLeft, it, one));
        let is_paired = if layout == Layout::Rows { is_plain } else { builder.constant(Type::BOOL, 0) };
        let choices = [(pairs, count), (piece, length), (leading, stride), (stride, twice)];
        choices.map(|(paired, single)| builder.select(is_paired, paired, single)).into()
    };
    let any = builder.unknown("the layout of a matrix descriptor", Type::I32);
    let length = builder.select(is_known, length, any);
    builder.each(count, |builder, index| {
        let pair = builder.binary(ShiftRight(Sign::Unsigned), index, one);
        let half = builder.binary(And, index, one);
        let [far, near] = [(pair, outer), (half, inner)].map(|(times, bytes)| builder.binary(Mul, times, bytes));
        let distance = builder.binary(Add, far, near);
        let offset = builder.binary(Add, start, distance);
        let address = builder.offset(buffer, offset, 1);
        let used = match layout {
            Layout::Rows => builder.constant(Type::I32, 2 * CHUNK_BYTES),
            Layout::HalfRows => chunk,
            Layout::Transposed => {
                let passed = builder.binary(Mul, pair, width);
                builder.binary(Sub, across, passed)
            }
        };
        let from = Some(span(builder, address, length, 1));
        let swizzle = Some(Swizzle { width, column, used });
        let completion = Completion::Group(queue);
        builder.effect(Action::Transfer(Box::new(Transfer {
            to: None,
            from,
            fill: None,
            completion,
            is_proxied: true,
            swizzle,
        })));
    });
}
