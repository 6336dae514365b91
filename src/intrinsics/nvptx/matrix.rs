//! The loads and stores that a whole warp makes for the tensor cores, and their products.

use super::memory::{pointer, span};
use super::warp::Lanes;
use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Mul, ShiftRight};
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("ldmatrix", "reads matrices whose rows the lanes point to", load_matrices),
    row("stmatrix", "writes matrices whose rows the lanes point to", store_matrices),
    row("wmma", "one access of a tile by the warp, or a product", tile),
    row("mma movmatrix", "unknown values; needs the whole warp", by_whole_warp),
];

const ELEMENT_BITS: &[(&str, u64)] = &[
    ("b1", 1),
    ("s4", 4),
    ("u4", 4),
    ("s8", 8),
    ("u8", 8),
    ("f16", 16),
    ("bf16", 16),
    ("tf32", 32),
    ("f32", 32),
    ("s32", 32),
    ("f64", 64),
];

pub(super) fn demand_whole_warp(builder: &mut Builder) {
    builder.barrier(Scope::Warp, Spaces::NONE);
}

pub(super) fn by_whole_warp(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    demand_whole_warp(builder);
    unknown(builder, operation)
}

/// Whether the elements have 16 bits. For narrower ones the bytes are known, but not which lane holds which.
fn is_exact(operation: &Operation<'_>) -> bool {
    operation.has("m8n8")
}

/// For each matrix, where this lane's two elements lie: side by side, or in two rows if it is transposed.
///
/// Lane `8m + r` points to row `r` of matrix `m`, and four lanes in a row share each row of the result.
fn places(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Vec<Access>>> {
    // Every shape has rows of 16 bytes. The one with 16 rows counts as two matrices here.
    let height = operation.choose(&[("m8n8", 1), ("m8n16", 1), ("m16n8", 1), ("m16n16", 2)])?;
    let matrices = height * operation.choose(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
    let row_start = pointer(builder, *operation.operands.first()?);
    demand_whole_warp(builder);
    let lane = builder.builtin(Builtin::Lane);
    let group = builder.binary_constant(ShiftRight(Sign::Unsigned), lane, 2);
    let member = builder.binary_constant(And, lane, 3);
    let pair = builder.binary_constant(Mul, member, 2);
    let (row, column, rows) =
        if operation.has("trans") && is_exact(operation) { (pair, group, 2) } else { (group, pair, 1) };
    // The lane with the first column has the row's own address.
    let is_first = builder.compare_constant(Comparison::Equal, column, 0);
    let alignment = alignment_if(builder, is_first, 16, 2);
    let mut place = |rows_down| {
        let source = builder.binary_constant(Add, row, rows_down);
        let start = Lanes(None).collect(builder, CollectiveKind::Shuffle(source), row_start);
        Access { alignment, ..Access::plain(builder.offset(start, column, 2)) }
    };
    Some((0..matrices).map(|matrix| (0..rows).map(|below| place(8 * matrix + below)).collect()).collect())
}

fn alignment_if(builder: &mut Builder, condition: Value, then: u64, otherwise: u64) -> Option<Value> {
    let [then, otherwise] = [then, otherwise].map(|bytes| builder.constant(Type::I32, bytes));
    Some(builder.select(condition, then, otherwise))
}

fn load_matrices(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let fragments = places(builder, operation)?.into_iter().map(|places| {
        let ty = Type::Int(32 / places.len() as u32);
        let parts: Vec<_> = places.into_iter().map(|place| builder.emit(Action::Load(place), &[ty])[0]).collect();
        if let [whole] = parts[..] { whole } else { builder.pack(&parts, Type::I32) }
    });
    let fragments = fragments.collect();
    if is_exact(operation) { Some(fragments) } else { unknown(builder, operation) }
}

fn store_matrices(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let matrices = places(builder, operation)?;
    let fragments = &operation.operands[1..];
    for (places, &fragment) in matrices.iter().zip(fragments) {
        let fragment = if is_exact(operation) { fragment } else { builder.unknown(operation.name, Type::I32) };
        let parts = builder.unpack(fragment, 32 / places.len() as u32);
        for (place, part) in places.iter().zip(parts) {
            builder.effect(Action::Store(place.clone(), Values::from_slice(&[part])));
        }
    }
    (matrices.len() == fragments.len()).then(Vec::new)
}

/// The sizes in a shape such as `m16n8k32`.
pub(super) fn sizes(operation: &Operation<'_>) -> Option<[u64; 3]> {
    operation.words().find_map(|word| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some([m.parse::<u16>().ok()?, n.parse().ok()?, k.parse().ok()?].map(u64::from))
    })
}

/// The rows and columns of the tile that the name asks for.
fn shape(operation: &Operation<'_>) -> Option<(u64, u64)> {
    let [m, n, k] = sizes(operation)?;
    operation.choose(&[("a", (m, k)), ("b", (k, n)), ("c", (m, n)), ("d", (m, n))])
}

/// `address, [fragments to store,] [stride]`. Which lane touches which element is not specified.
fn tile(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    if operation.has("mma") {
        return by_whole_warp(builder, operation);
    }
    let (rows, columns) = shape(operation)?;
    let (lines, length) = operation.choose(&[("row", (rows, columns)), ("col", (columns, rows))])?;
    let stores = operation.choose(&[("load", false), ("store", true)])?;
    let bits = operation.choose(ELEMENT_BITS)?;
    let start = pointer(builder, *operation.operands.first()?);
    let stride =
        if operation.has("stride") { *operation.operands.last()? } else { builder.constant(Type::I32, length) };
    let mut pitch = builder.convert(stride, Sign::Unsigned, Type::I64);
    pitch = match bits {
        8.. => builder.binary_constant(Mul, pitch, bits / 8),
        _ => builder.binary_constant(BinaryOp::Div(Sign::Unsigned), pitch, 8 / bits),
    };
    let lines = builder.constant(Type::I32, lines);
    let bytes = builder.constant(Type::I64, length * bits / 8);
    demand_whole_warp(builder);
    builder.each(lines, |builder, line| {
        let line = builder.convert(line, Sign::Unsigned, Type::I64);
        let distance = builder.binary(Mul, line, pitch);
        let address = builder.offset(start, distance, 1);
        // The tile starts at a multiple of 32 bytes, and its pitch is one of 16.
        let is_first = builder.compare_constant(Comparison::Equal, line, 0);
        let mut line = span(builder, address, bytes, 1);
        line.access.alignment = alignment_if(builder, is_first, 32, 16);
        line.access.made_by = Scope::Warp;
        builder.touch(line, stores);
    });
    unknown(builder, operation)
}
