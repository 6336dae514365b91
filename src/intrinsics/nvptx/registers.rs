//! The special registers: ids, sizes, lane masks, clocks.

use super::{Operation, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

const INTRINSIC: &str = "read.ptx.sreg.";
const UNSIGNED: Sign = Sign::Unsigned;

pub(super) const ROWS: &[Row] = &[row("read.ptx.sreg is_explicit_cluster", "a special register", intrinsic)];

#[derive(Clone, Copy)]
enum Register {
    /// Has the components `x`, `y` and `z`, and a `w` that is 0.
    Vector(fn(&mut Builder, Axis) -> Value),
    Scalar(fn(&mut Builder) -> Value),
    /// One unknown value for the whole launch.
    Uniform,
    Varying,
    /// The address of shared memory that the system keeps for itself.
    Reserved,
}

/// A name that ends in `*` is a prefix.
const REGISTERS: &[(&str, &str, Register)] = &[
    ("tid", "the thread's id", Register::Vector(|b, axis| b.builtin(Builtin::ThreadId(axis)))),
    ("ntid", "the block's size", Register::Vector(|b, axis| b.builtin(Builtin::BlockSize(axis)))),
    ("ctaid", "the block's id", Register::Vector(|b, axis| b.builtin(Builtin::BlockId(axis)))),
    ("nctaid", "the grid's size", Register::Vector(|b, axis| b.builtin(Builtin::GridSize(axis)))),
    ("laneid", "the lane", Register::Scalar(|b| b.builtin(Builtin::Lane))),
    ("warpsize", "the warp's size", Register::Scalar(|b| b.builtin(Builtin::WarpSize))),
    ("clusterid", "the cluster's id", Register::Vector(|b, axis| in_clusters(b, Builtin::BlockId(axis), axis))),
    ("nclusterid", "the grid's clusters", Register::Vector(|b, axis| in_clusters(b, Builtin::GridSize(axis), axis))),
    ("cluster.ctaid", "the block's id in its cluster", Register::Vector(id_in_cluster)),
    ("cluster.nctaid", "the cluster's size", Register::Vector(cluster_size)),
    ("cluster.ctarank", "the block's flat id in its cluster", Register::Scalar(rank_in_cluster)),
    ("cluster.nctarank", "the blocks in a cluster", Register::Scalar(blocks_in_cluster)),
    ("lanemask.eq", "this lane's bit", Register::Scalar(|b| shifted_by_lane(b, 1))),
    ("lanemask.ge", "the lanes from this one up", Register::Scalar(|b| shifted_by_lane(b, !0))),
    ("lanemask.gt", "the lanes above this one", Register::Scalar(|b| shifted_by_lane(b, !1))),
    ("lanemask.le", "the lanes up to this one", Register::Scalar(|b| lanes_below(b, 2))),
    ("lanemask.lt", "the lanes below this one", Register::Scalar(|b| lanes_below(b, 1))),
    ("warpid", "unknown, since a warp can move", Register::Varying),
    ("smid", "unknown, since a block can move", Register::Varying),
    ("clock*", "unknown", Register::Varying),
    ("globaltimer*", "unknown", Register::Varying),
    ("pm*", "unknown", Register::Varying),
    ("nwarpid", "uniform", Register::Uniform),
    ("nsmid", "uniform", Register::Uniform),
    ("gridid", "uniform", Register::Uniform),
    ("envreg*", "uniform", Register::Uniform),
    ("is.explicit.cluster", "uniform", Register::Uniform),
    ("current.graph.exec", "uniform", Register::Uniform),
    ("dynamic.smem.size", "uniform", Register::Uniform),
    ("total.smem.size", "uniform", Register::Uniform),
    ("aggr.smem.size", "uniform", Register::Uniform),
    ("reserved.smem.offset.0", "a shared buffer of its own", Register::Reserved),
    ("reserved.smem.offset.1", "a shared buffer of its own", Register::Reserved),
    ("reserved.smem.offset.*", "uniform", Register::Uniform),
];

pub(super) fn supported() -> Vec<(String, String)> {
    REGISTERS.iter().map(|(name, summary, _)| (format!("llvm.nvvm.{INTRINSIC}{name}"), (*summary).to_owned())).collect()
}

fn intrinsic(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let name = operation.name.strip_prefix(INTRINSIC).unwrap_or(operation.name);
    let value = read(builder, name, operation.result()?)?;
    Some(vec![builder.convert(value, UNSIGNED, operation.result()?)])
}

/// Reads a register, named without its `%`. One that is not modelled gets the type `ty`.
pub fn read(builder: &mut Builder, name: &str, ty: Type) -> Option<Value> {
    let dotted = name.replace('_', ".");
    let (stem, component) = match dotted.rsplit_once('.') {
        Some((stem, component @ ("x" | "y" | "z" | "w"))) => (stem, Some(component)),
        _ => (dotted.as_str(), None),
    };
    let matches = |pattern: &str| pattern.strip_suffix('*').map_or(pattern == stem, |prefix| stem.starts_with(prefix));
    Some(match (REGISTERS.iter().find(|row| matches(row.0))?.2, component) {
        (Register::Vector(read), Some(component)) => match Axis::named(component) {
            Some(axis) => read(builder, axis),
            None => builder.constant(Type::I32, 0),
        },
        (Register::Scalar(read), None) => read(builder),
        (Register::Uniform, None) => builder.compute(Op::Opaque(name.into()), &[], ty),
        (Register::Varying, None) => builder.unknown(name, ty),
        (Register::Reserved, None) => reserved(builder, name),
        _ => return None,
    })
}

fn reserved(builder: &mut Builder, name: &str) -> Value {
    let known = builder.interface().buffers.iter().position(|buffer| buffer.name == name).map(BufferId::new);
    let buffer =
        known.unwrap_or_else(|| builder.add_buffer(Buffer { address_bits: 32, ..Buffer::new(name, Space::Shared) }));
    builder.buffer(buffer)
}

fn shifted_by_lane(builder: &mut Builder, bits: u64) -> Value {
    let bits = builder.constant(Type::I32, bits);
    let lane = builder.builtin(Builtin::Lane);
    builder.binary(BinaryOp::ShiftLeft, bits, lane)
}

fn lanes_below(builder: &mut Builder, bit: u64) -> Value {
    let limit = shifted_by_lane(builder, bit);
    builder.binary_constant(BinaryOp::Sub, limit, 1)
}

fn cluster_size(builder: &mut Builder, axis: Axis) -> Value {
    match builder.interface().launch.cluster {
        Some(sizes) => builder.constant(Type::I32, sizes[axis as usize].into()),
        None => builder.builtin(Builtin::ClusterSize(axis)),
    }
}

fn in_clusters(builder: &mut Builder, blocks: Builtin, axis: Axis) -> Value {
    let blocks = builder.builtin(blocks);
    let size = cluster_size(builder, axis);
    builder.binary(BinaryOp::Div(UNSIGNED), blocks, size)
}

fn id_in_cluster(builder: &mut Builder, axis: Axis) -> Value {
    let size = cluster_size(builder, axis);
    // Reading the block's id would make a dimension free that the kernel does not use.
    if builder.constant_of(size) == Some(1) {
        return builder.constant(Type::I32, 0);
    }
    let id = builder.builtin(Builtin::BlockId(axis));
    builder.binary(BinaryOp::Rem(UNSIGNED), id, size)
}

fn rank_in_cluster(builder: &mut Builder) -> Value {
    let outermost = id_in_cluster(builder, Axis::Z);
    [Axis::Y, Axis::X].into_iter().fold(outermost, |rank, axis| {
        let size = cluster_size(builder, axis);
        let id = id_in_cluster(builder, axis);
        let scaled = builder.binary(BinaryOp::Mul, rank, size);
        builder.binary(BinaryOp::Add, scaled, id)
    })
}

fn blocks_in_cluster(builder: &mut Builder) -> Value {
    let [x, y, z] = Axis::ALL.map(|axis| cluster_size(builder, axis));
    let area = builder.binary(BinaryOp::Mul, x, y);
    builder.binary(BinaryOp::Mul, area, z)
}
