//! The inputs that the hardware and the runtime hand to a kernel: ids, sizes, and the areas that hold them.
//!
//! Each area is a stack slot that is filled at entry, so a load from it becomes the value that it reads.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, clock, pure, unknown};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

const DISPATCH_BYTES: u64 = 64;
const IMPLICIT_BYTES: u64 = 256;
/// The layout of the implicit arguments changed with this version of the code object format.
const SIZES_SINCE: u64 = 5;

pub(super) const ROWS: &[Row] = &[
    row("workitem.id.*", "thread id", |b, call| Some(vec![b.builtin(Builtin::ThreadId(axis(call.name)?))])),
    row("workgroup.id.*", "block id", |b, call| Some(vec![b.builtin(Builtin::BlockId(axis(call.name)?))])),
    row("wavefrontsize", "warp size", |b, _| Some(vec![b.builtin(Builtin::WarpSize)])),
    row("wave.id s.get.waveid.in.workgroup", "warp", |b, _| Some(vec![b.builtin(Builtin::Warp)])),
    row("cluster.id.* cluster.workgroup.*", "a block's cluster, and its place in it", cluster),
    row("dispatch.ptr", "the dispatch packet, with the sizes of the block and the grid", |b, _| {
        Some(vec![area(b, "dispatch_packet", DISPATCH_BYTES, dispatch_fields)])
    }),
    row("implicitarg.ptr", "the implicit arguments of code object versions 4 to 6", |b, _| {
        Some(vec![implicit_arguments(b, SIZES_SINCE)])
    }),
    row("kernarg.segment.ptr", "the kernel's parameters, and then the implicit ones", |_, _| None),
    row("lds.kernel.id", "the kernel's row in the table of shared variables", pure),
    row("queue.ptr implicit.buffer.ptr", "memory that no thread writes", |b, call| {
        let name = call.name.trim_end_matches(".ptr").replace('.', "_");
        let buffer =
            find(b, &name, Space::Constant).unwrap_or_else(|| b.add_buffer(Buffer::new(name, Space::Constant)));
        Some(vec![b.buffer(buffer)])
    }),
    row("dispatch.id groupstaticsize reloc.constant", "unknown, and equal in all threads", pure),
    row("s.getreg s.getpc s.sendmsg.rtn pops.exiting.wave.id dead ps.live live.mask", "unknown", unknown),
    row("s.memtime s.memrealtime", "any value, new at each call", clock),
];

/// A parameter as the host lays it out.
pub struct KernelArgument {
    pub size: u64,
    pub alignment: u64,
    /// Each with its offset in bytes and its width in bits.
    pub scalars: Vec<(u64, u32, Value)>,
}

/// Values at their offsets in bytes.
type Fields = Vec<(u64, Value)>;

fn axis(name: &str) -> Option<Axis> {
    Axis::named(name.rsplit(['.', '_']).next()?)
}

/// The field of a machine function's `argumentInfo` that says where a builtin comes from.
pub fn argument_field(builtin: Builtin) -> Option<String> {
    match builtin {
        Builtin::ThreadId(axis) => Some(format!("workItemID{}", axis.name().to_uppercase())),
        Builtin::BlockId(axis) => Some(format!("workGroupID{}", axis.name().to_uppercase())),
        _ => None,
    }
}

fn cluster(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let mut flat = b.constant(Type::I32, 0);
    let mut count = b.constant(Type::I32, 1);
    for axis in axis(call.name).map_or(Axis::ALL.to_vec(), |axis| vec![axis]) {
        let block = b.builtin(Builtin::BlockId(axis));
        let size = b.builtin(Builtin::ClusterSize(axis));
        let how = if call.has_word("workgroup") { BinaryOp::Rem } else { BinaryOp::Div };
        let place = b.binary(how(Sign::Unsigned), block, size);
        let skipped = b.binary(BinaryOp::Mul, place, count);
        (flat, count) = (b.binary(BinaryOp::Add, flat, skipped), b.binary(BinaryOp::Mul, count, size));
    }
    Some(vec![if call.has_word("max") { b.binary_constant(BinaryOp::Sub, count, 1) } else { flat }])
}

fn find(b: &mut Builder, name: &str, space: Space) -> Option<BufferId> {
    let interface = b.interface();
    let is_it = |&id: &BufferId| interface.buffer(id).name == name && interface.buffer(id).space == space;
    interface.buffer_ids().filter(is_it).find(|&id| !interface.is_parameter(id))
}

/// The address of an area, which is set up at its first use. Bytes without a field are equal in all threads.
fn area(b: &mut Builder, name: &str, bytes: u64, fields: impl FnOnce(&mut Builder) -> Fields) -> Value {
    let name = format!("amdgpu.{name}");
    if let Some(buffer) = find(b, &name, Space::Private) {
        return b.buffer(buffer);
    }
    let slot = b.stack_slot(&name, bytes);
    b.at_entry(|b| {
        let mut fields = fields(b);
        fields.sort_by_key(|&(offset, _)| offset);
        let store = |b: &mut Builder, offset, value| {
            let address = b.offset_constant(slot, offset);
            b.store(address, value);
            offset + b.type_of(value).bytes()
        };
        let mut end = 0;
        for (offset, value) in fields.into_iter().map(|(offset, value)| (offset, Some(value))).chain([(bytes, None)]) {
            while end < offset {
                let gap = Type::Int(8 * (offset - end).min(8 - end % 8) as u32);
                let filler = b.compute(Op::Opaque(format!("{name}.{end}").into()), &[], gap);
                end = store(b, end, filler);
            }
            end = value.map_or(end, |value| store(b, offset, value));
        }
    });
    slot
}

fn block_size(b: &mut Builder, axis: Axis) -> Value {
    let size = b.builtin(Builtin::BlockSize(axis));
    b.convert(size, Sign::Unsigned, Type::I16)
}

fn dispatch_fields(b: &mut Builder) -> Fields {
    let fields = Axis::ALL.map(|axis| {
        let sizes = [Builtin::GridSize(axis), Builtin::BlockSize(axis)].map(|size| b.builtin(size));
        let threads = b.compute(Op::Binary(BinaryOp::Mul, Flags::NO_WRAP), &sizes, Type::I32);
        [(4 + 2 * axis as u64, block_size(b, axis)), (12 + 4 * axis as u64, threads)]
    });
    fields.concat()
}

/// Blocks are whole and the global offset is 0.
fn implicit_fields(b: &mut Builder, version: u64) -> Fields {
    let fields = Axis::ALL.map(|axis| {
        let index = axis as u64;
        let no_offset = b.constant(Type::I64, 0);
        if version < SIZES_SINCE {
            return vec![(8 * index, no_offset)];
        }
        vec![
            (4 * index, b.builtin(Builtin::GridSize(axis))),
            (12 + 2 * index, block_size(b, axis)),
            (18 + 2 * index, b.constant(Type::I16, 0)),
            (40 + 8 * index, no_offset),
        ]
    });
    fields.concat()
}

pub fn implicit_arguments(b: &mut Builder, version: u64) -> Value {
    area(b, "implicit_arguments", IMPLICIT_BYTES, |b| implicit_fields(b, version))
}

/// Without a version the implicit arguments are unknown. `None` if a parameter is too large to be split into scalars.
pub fn argument_segment(b: &mut Builder, arguments: &[KernelArgument], version: Option<u64>) -> Option<Value> {
    let mut scalars = Vec::new();
    let mut end = 0_u64;
    for argument in arguments {
        let start = end.checked_next_multiple_of(argument.alignment)?;
        let covered: u64 = argument.scalars.iter().map(|&(_, bits, _)| u64::from(bits.div_ceil(8))).sum();
        scalars.extend(argument.scalars.iter().map(|&(offset, bits, value)| (start + offset, bits, value)));
        let padding = (start - end).saturating_add(argument.size.saturating_sub(covered));
        end = (padding <= IMPLICIT_BYTES + covered).then(|| start + argument.size)?;
    }
    let implicit = end.next_multiple_of(8);
    Some(area(b, "kernel_arguments", implicit + IMPLICIT_BYTES, |b| {
        let mut fields: Fields = version
            .into_iter()
            .flat_map(|version| implicit_fields(b, version))
            .map(|(at, it)| (implicit + at, it))
            .collect();
        for (offset, bits, value) in scalars {
            let whole_bytes = Type::Int(bits.next_multiple_of(8));
            fields.push((offset, if bits == 64 { value } else { b.convert(value, Sign::Unsigned, whole_bytes) }));
        }
        fields
    }))
}

/// An implicit argument that is preloaded as a parameter, such as `_hidden_block_count_x`.
pub fn hidden_argument(b: &mut Builder, name: &str, ty: Type) -> Value {
    let value = match (name.rsplit_once('_').map(|(field, _)| field), axis(name)) {
        (Some("_hidden_block_count"), Some(axis)) => b.builtin(Builtin::GridSize(axis)),
        (Some("_hidden_group_size"), Some(axis)) => b.builtin(Builtin::BlockSize(axis)),
        (Some("_hidden_remainder" | "_hidden_global_offset"), _) => b.constant(ty, 0),
        _ => b.compute(Op::Opaque(name.into()), &[], ty),
    };
    b.convert(value, Sign::Unsigned, ty)
}
