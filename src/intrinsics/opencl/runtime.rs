//! What a kernel asks of the runtime: specialization constants, resources, clocks, pipes and device-side enqueue.

use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

/// `{ uint dimensions; size_t offset[3], global[3], local[3]; }`, with a `size_t` of the operands' width.
const NDRANGE_WORDS: u64 = 10;

pub const ROWS: &[Row] = &[
    row("SpecConstant", "the parameter `specN`, which may have any value", |b, r| {
        let name = format!("spec{}", b.constant_of(r.scalar(0)?)?);
        let bits = r.results.first()?.bits();
        let kind = if r.returns_float { ParameterKind::Float(bits) } else { ParameterKind::Integer(bits) };
        Some(vec![named_parameter(b, &name, kind)])
    }),
    row("SpecConstantComposite", "its operands", |_, r| Some(r.lanes())),
    row("llvm.spv.resource.handlefrom*", "the buffer or image `bindingSET_N`", resource),
    row("llvm.spv.resource.getpointer*", "the address of a scalar or vector in a buffer", |b, r| {
        let [buffer, index] = r.scalars()?;
        let index = b.convert(index, Sign::Unsigned, Type::I64);
        Some(vec![b.offset(buffer, index, resource_stride(&r.name)?)])
    }),
    row("clock_read_* ReadClockKHR TimeAMD", "any value, new at each call", |b, r| {
        Some(r.results.iter().map(|&ty| b.compute(Op::Any, &[], ty)).collect())
    }),
    row("VariableLengthArrayINTEL UntypedVariableLengthArrayINTEL", "a private array of unknown size", |b, _| {
        let array = b.add_buffer(Buffer::new("array", Space::Private));
        Some(vec![b.buffer(array)])
    }),
    row("SaveMemoryINTEL RestoreMemoryINTEL", "nothing", |b, r| r.unknown(b)),
    row("AssumeTrueKHR", "an assumption", |b, r| {
        b.assume(r.scalar(0)?);
        Some(Vec::new())
    }),
    row("RayQuery* ConvertUToAccelerationStructureKHR", "unknown value: a scene is no buffer", |b, r| r.unknown(b)),
    row("printf DebugPrintf", "unknown status", |b, r| r.unknown(b)),
    row("__read_pipe_* ReadPipe ReservedReadPipe", "writes the packet, if there is one", |b, r| packet(b, r, true)),
    row("__write_pipe_* WritePipe ReservedWritePipe", "reads the packet", |b, r| packet(b, r, false)),
    row(
        "__reserve_*_pipe __commit_*_pipe __work_group_*_pipe __sub_group_*_pipe __get_pipe_* is_valid_reserve_id \
         Reserve*PipePackets Commit*Pipe GroupReserve*PipePackets GroupCommit*Pipe GetNumPipePackets GetMaxPipePackets \
         IsValidReserveId CreatePipeFromPipeStorage",
        "unknown value: a pipe is no buffer",
        |b, r| r.unknown(b),
    ),
    row(
        "get_default_queue create_user_event retain_event release_event is_valid_event set_user_event_status \
         __get_kernel_* GetDefaultQueue CreateUserEvent RetainEvent ReleaseEvent IsValidEvent SetUserEventStatus \
         GetKernel* BuildNDRange",
        "unknown value",
        |b, r| if r.results.is_empty() && r.name == "BuildNDRange" { ndrange(b, r) } else { r.unknown(b) },
    ),
    row("ndrange_1D ndrange_2D ndrange_3D", "fills the range", ndrange),
    row("enqueue_marker EnqueueMarker", "writes an event; unknown status", |b, r| {
        let place = r.scalar(3)?;
        let is_wanted = b.compare_constant(Comparison::NotEqual, place, 0);
        let event = b.unknown("event", Type::Pointer);
        b.when(is_wanted, |b| b.store(place, event));
        r.unknown(b)
    }),
    row(
        "__enqueue_kernel_* EnqueueKernel",
        "the child's accesses are not followed, so the verdict is unknown",
        |b, r| Some(b.emit(Action::Unsupported("a kernel enqueued from the device".into()), r.results).to_vec()),
    ),
];

/// Reads a parameter that the user does not pass, and declares it at its first use.
pub fn named_parameter(b: &mut Builder, name: &str, kind: ParameterKind) -> Value {
    let parameter = Parameter { name: name.to_owned(), position: None, kind, is_unsigned: false };
    match (b.interface().parameters.iter().position(|known| *known == parameter), kind) {
        (None, _) => b.add_parameter(parameter),
        (Some(_), ParameterKind::Buffer(buffer)) => b.buffer(buffer),
        (Some(index), ParameterKind::Integer(bits) | ParameterKind::Float(bits)) => {
            b.compute(Op::Parameter(ParameterId::new(index)), &[], Type::Int(bits))
        }
    }
}

/// `set, binding, count, index`. An implicit binding has the set second.
fn resource(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let [set, binding, index] = [0, 1, 3].map(|position| b.constant_of(r.scalar(position)?));
    let family = if r.name.contains("implicit") { "implicit" } else { "binding" };
    let element = Some(index?).filter(|&index| index > 0).map(|index| format!("_{index}")).unwrap_or_default();
    let name = format!("{family}{}_{}{element}", set?, binding?);
    let space = if r.name.contains("spirv.VulkanBuffer") { Space::Global } else { Space::Image };
    let known = b.interface().buffers.iter().position(|buffer| buffer.name == name).map(BufferId::new);
    let buffer = known.unwrap_or_else(|| b.add_buffer(Buffer::new(&name, space)));
    Some(vec![named_parameter(b, &name, ParameterKind::Buffer(buffer))])
}

/// From an overload suffix such as `tspirv.VulkanBuffer_a0v4f32_12_1t`.
fn resource_stride(name: &str) -> Option<u64> {
    let (element, _) = name.split_once("spirv.VulkanBuffer_a0")?.1.split_once('_')?;
    let (lanes, bits) = element.split_once(['i', 'f'])?;
    let lanes: u8 = if lanes.is_empty() { 1 } else { lanes.strip_prefix('v')?.parse().ok()? };
    // Whether three lanes are padded depends on the layout rules that the compiler was given.
    lanes.is_power_of_two().then_some(u64::from(lanes) * u64::from(bits.parse::<u8>().ok()? / 8))
}

fn touch(b: &mut Builder, access: Access, length: Value, writes: bool) {
    let length = b.convert(length, Sign::Unsigned, Type::I64);
    b.touch(CopySide { access, length }, writes);
}

/// The operands end with `packet, size, alignment`. A status of 0 is success.
fn packet(b: &mut Builder, r: &Request<'_>, writes: bool) -> Lowered {
    let [.., pointer, size, _] = r.lanes()[..] else { return None };
    let moved = b.compute(Op::Any, &[], Type::BOOL);
    let failure = b.constant(Type::I32, u64::MAX);
    touch(b, Access { mask: Some(moved), ..Access::plain(pointer) }, size, writes);
    let success = b.constant(Type::I32, 0);
    let status = b.select(moved, success, failure);
    r.fit(b, &[status])
}

fn ndrange(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let sizes = r.operands.get(1)?;
    let word_bytes = sizes.pointee_bytes().unwrap_or(b.type_of(*sizes.lanes.first()?).bytes());
    let length = b.constant(Type::I64, NDRANGE_WORDS.saturating_mul(word_bytes));
    touch(b, Access::plain(r.scalar(0)?), length, true);
    Some(Vec::new())
}
