//! Ids and sizes: SPIR-V's builtin variables, and the functions that read them.

use super::request::to_i32;
use super::runtime::named_parameter;
use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

#[derive(Clone, Copy)]
enum Read {
    /// With the value that it has in a dimension past the third.
    PerAxis(fn(Geometry, &mut Builder, Axis) -> Value, u64),
    Scalar(fn(Geometry, &mut Builder) -> Value),
    /// The lanes of the subgroup that compare so with this one.
    Lanes(Comparison),
}
use Read::{Lanes, PerAxis, Scalar};

/// The variable's names and then those of its functions, what it holds, and how to read it.
const VARIABLES: &[(&str, &str, Read)] = &[
    ("LocalInvocationId get_local_id llvm.spv.thread.id.in.group", "thread id", PerAxis(Geometry::thread, 0)),
    (
        "WorkgroupSize EnqueuedWorkgroupSize get_local_size get_enqueued_local_size llvm.spv.workgroup.size",
        "block size",
        PerAxis(Geometry::block, 1),
    ),
    ("WorkgroupId get_group_id llvm.spv.group.id", "block id", PerAxis(|_, b, it| b.builtin(Builtin::BlockId(it)), 0)),
    (
        "NumWorkgroups get_num_groups llvm.spv.num.workgroups",
        "grid size",
        PerAxis(|_, b, axis| b.builtin(Builtin::GridSize(axis)), 1),
    ),
    ("GlobalInvocationId get_global_id llvm.spv.thread.id", "id in the launch", PerAxis(Geometry::global_id, 0)),
    ("GlobalSize get_global_size llvm.spv.global.size", "threads in the launch", PerAxis(Geometry::global_size, 1)),
    ("GlobalOffset get_global_offset llvm.spv.global.offset", "0", PerAxis(global_offset, 0)),
    (
        "LocalInvocationIndex get_local_linear_id llvm.spv.flattened.thread.id.in.group",
        "flat id in the block",
        Scalar(Geometry::flat_thread),
    ),
    ("GlobalLinearId get_global_linear_id", "flat id in the launch", Scalar(Geometry::flat_global_id)),
    (
        "WorkDim get_work_dim",
        "the parameter `work_dim`, from 1 to 3; later axes have size 1",
        Scalar(|_, b| work_dim(b)),
    ),
    (
        "SubgroupLocalInvocationId get_sub_group_local_id __hlsl_wave_get_lane_index llvm.spv.wave.getlaneindex \
         llvm.spv.subgroup.local.invocation.id",
        "lane",
        Scalar(|_, b| b.builtin(Builtin::Lane)),
    ),
    ("SubgroupId get_sub_group_id llvm.spv.subgroup.id", "warp", Scalar(|_, b| b.builtin(Builtin::Warp))),
    (
        "SubgroupSize get_sub_group_size",
        "threads in this warp; in a shader, warp size",
        Scalar(|_, b| own_warp_size(b)),
    ),
    (
        "SubgroupMaxSize get_max_sub_group_size llvm.spv.subgroup.size \
         llvm.spv.subgroup.max.size llvm.spv.wave.get.lane.count",
        "warp size",
        Scalar(|_, b| b.builtin(Builtin::WarpSize)),
    ),
    (
        "NumSubgroups NumEnqueuedSubgroups get_num_sub_groups get_enqueued_num_sub_groups llvm.spv.num.subgroups",
        "warps in the block",
        Scalar(Geometry::warps),
    ),
    ("SubgroupEqMask get_sub_group_eq_mask", "this lane's bit", Lanes(Comparison::Equal)),
    ("SubgroupLtMask get_sub_group_lt_mask", "lower lanes", Lanes(Comparison::Less(Sign::Unsigned))),
    ("SubgroupLeMask get_sub_group_le_mask", "this and lower lanes", Lanes(Comparison::LessEqual(Sign::Unsigned))),
    ("SubgroupGtMask get_sub_group_gt_mask", "higher lanes", Lanes(Comparison::Greater(Sign::Unsigned))),
    ("SubgroupGeMask get_sub_group_ge_mask", "this and higher lanes", Lanes(Comparison::GreaterEqual(Sign::Unsigned))),
    ("DeviceIndex", "0", Scalar(|_, b| b.constant(Type::I32, 0))),
];

pub const ROWS: &[Row] = &[row(
    "BuiltIn* get_*_id get_*_size get_num_*groups get_enqueued_num_sub_groups get_global_offset get_work_dim \
     get_sub_group_*_mask __hlsl_wave_get_lane_index llvm.spv.wave.get* llvm.spv.thread.id* llvm.spv.group.id* \
     llvm.spv.flattened.* llvm.spv.workgroup.* llvm.spv.num.* llvm.spv.global.* llvm.spv.subgroup.*",
    "the ids and sizes above, as functions",
    call,
)];

pub fn supported() -> impl Iterator<Item = (String, String)> {
    VARIABLES.iter().map(|(names, meaning, _)| (names.replace(' ', ", "), (*meaning).to_owned()))
}

fn find(name: &str) -> Option<Read> {
    let name = name.strip_prefix("BuiltIn").unwrap_or(name);
    let name = [".i32", ".i64", "KHR"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    VARIABLES.iter().find(|(names, ..)| names.split(' ').any(|it| it == name)).map(|&(.., read)| read)
}

/// Whether a global of LLVM IR stands for a builtin variable.
pub fn is_variable(symbol: &str) -> bool {
    symbol.strip_prefix("__spirv_").and_then(find).is_some()
}

/// The contents of such a global, as scalars of these types.
pub fn variable(b: &mut Builder, symbol: &str, types: &[Type]) -> Lowered {
    Geometry::declared(b).variable(b, symbol.strip_prefix("__spirv_")?, types)
}

fn call(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let geometry = Geometry::declared(b);
    match (find(&r.name)?, r.operands.len()) {
        (_, 0) => geometry.variable(b, &r.name, r.results),
        (PerAxis(read, beyond), 1) => {
            let dimension = r.scalar(0)?;
            let mut value = b.constant(Type::I32, beyond);
            for axis in Axis::ALL {
                let chosen = b.compare_constant(Comparison::Equal, dimension, axis as u64);
                let known = b.constant_of(chosen);
                if known != Some(0) {
                    let here = read(geometry, b, axis);
                    value = if known.is_some() { here } else { b.select(chosen, here, value) };
                }
            }
            r.fit(b, &[value])
        }
        _ => None,
    }
}

/// The block's sizes, as far as the input fixes them.
///
/// An axis of size 1 is left out of flat ids, since reading it would make the grid free along it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry(pub [Option<u32>; 3]);

impl Geometry {
    pub fn declared(b: &mut Builder) -> Self {
        Self(b.interface().launch.block.map_or([None; 3], |sizes| sizes.map(Some)))
    }

    /// Reads the builtin variable that SPIR-V calls `name`.
    pub fn variable(self, b: &mut Builder, name: &str, types: &[Type]) -> Lowered {
        let values = match find(name)? {
            PerAxis(read, _) => Axis::ALL.iter().take(types.len()).map(|&axis| read(self, b, axis)).collect(),
            Scalar(read) => vec![read(self, b)],
            Lanes(how) => {
                let mask = lane_mask(b, how);
                super::groups::ballot_words(b, mask, types)
            }
        };
        let fit = |(&value, &ty)| b.convert(value, Sign::Unsigned, ty);
        (values.len() == types.len()).then(|| values.iter().zip(types).map(fit).collect())
    }

    fn is_flat(self, axis: Axis) -> bool {
        axis != Axis::X && self.0[axis as usize] == Some(1)
    }

    fn thread(self, b: &mut Builder, axis: Axis) -> Value {
        if self.is_flat(axis) { b.constant(Type::I32, 0) } else { b.builtin(Builtin::ThreadId(axis)) }
    }

    fn block(self, b: &mut Builder, axis: Axis) -> Value {
        match self.0[axis as usize] {
            Some(size) => b.constant(Type::I32, size.into()),
            None => b.builtin(Builtin::BlockSize(axis)),
        }
    }

    fn global_id(self, b: &mut Builder, axis: Axis) -> Value {
        let block_id = b.builtin(Builtin::BlockId(axis));
        let size = self.block(b, axis);
        let thread = self.thread(b, axis);
        if self.is_flat(axis) { block_id } else { append_digit(b, block_id, size, thread) }
    }

    fn global_size(self, b: &mut Builder, axis: Axis) -> Value {
        let blocks = b.builtin(Builtin::GridSize(axis));
        let size = self.block(b, axis);
        product(b, blocks, size)
    }

    fn flat_thread(self, b: &mut Builder) -> Value {
        let ids = Axis::ALL.map(|axis| self.thread(b, axis));
        self.flatten(b, &ids)
    }

    /// The flat id of the thread with these ids, `x` first.
    pub(super) fn flatten(self, b: &mut Builder, ids: &[Value]) -> Value {
        let mut flat = None;
        for (&id, axis) in ids.iter().zip(Axis::ALL).rev().filter(|&(_, axis)| !self.is_flat(axis)) {
            let id = to_i32(b, id);
            let size = self.block(b, axis);
            flat = Some(flat.map_or(id, |outer| append_digit(b, outer, size, id)));
        }
        flat.unwrap_or_else(|| b.constant(Type::I32, 0))
    }

    fn flat_global_id(self, b: &mut Builder) -> Value {
        let mut flat = b.constant(Type::I64, 0);
        for axis in Axis::ALL.into_iter().rev() {
            let parts = [self.global_size(b, axis), self.global_id(b, axis)];
            let [size, id] = parts.map(|part| b.convert(part, Sign::Unsigned, Type::I64));
            let start = b.binary(BinaryOp::Mul, flat, size);
            flat = b.binary(BinaryOp::Add, start, id);
        }
        flat
    }

    fn warps(self, b: &mut Builder) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.block(b, axis));
        let plane = product(b, x, y);
        let width = b.builtin(Builtin::WarpSize);
        let threads = product(b, plane, z);
        let last = b.binary_constant(BinaryOp::Sub, threads, 1);
        let last_warp = b.binary(BinaryOp::Div(Sign::Unsigned), last, width);
        b.binary_constant(BinaryOp::Add, last_warp, 1)
    }
}

fn product(b: &mut Builder, x: Value, y: Value) -> Value {
    b.compute(Op::Binary(BinaryOp::Mul, Flags::NO_WRAP), &[x, y], Type::I32)
}

fn append_digit(b: &mut Builder, number: Value, base: Value, digit: Value) -> Value {
    let start = product(b, number, base);
    b.compute(Op::Binary(BinaryOp::Add, Flags::NO_WRAP), &[start, digit], Type::I32)
}

fn work_dim(b: &mut Builder) -> Value {
    let dimensions = named_parameter(b, "work_dim", ParameterKind::Integer(32));
    let extra = b.binary_constant(BinaryOp::Sub, dimensions, 1);
    let in_range = b.compare_constant(Comparison::Less(Sign::Unsigned), extra, 3);
    b.assume(in_range);
    let used = b.builtin(Builtin::Dimensions);
    let is_enough = b.compare(Comparison::LessEqual(Sign::Unsigned), used, dimensions);
    b.assume(is_enough);
    dimensions
}

/// In OpenCL the last sub-group has what is left of the block. A shader's is padded with lanes that are not active.
fn own_warp_size(b: &mut Builder) -> Value {
    let size = b.builtin(Builtin::WarpSize);
    if b.conventions().is_shader {
        return size;
    }
    let [threads, warp] = [Builtin::Threads, Builtin::Warp].map(|builtin| b.builtin(builtin));
    let earlier = product(b, warp, size);
    let rest = b.binary(BinaryOp::Sub, threads, earlier);
    b.binary(BinaryOp::Min(Sign::Signed), size, rest)
}

fn global_offset(_: Geometry, b: &mut Builder, _: Axis) -> Value {
    b.interface().take_for_granted("the global offset is 0");
    b.constant(Type::I32, 0)
}

/// An `i64` with the bit of each lane of the warp that compares so with this lane.
pub(super) fn lane_mask(b: &mut Builder, how: Comparison) -> Value {
    let lane = b.builtin(Builtin::Lane);
    let lane = b.convert(lane, Sign::Unsigned, Type::I64);
    let one = b.constant(Type::I64, 1);
    let own = b.binary(BinaryOp::ShiftLeft, one, lane);
    let lower = b.binary(BinaryOp::Sub, own, one);
    let up_to = b.binary(BinaryOp::Or, lower, own);
    let all = all_lanes(b);
    match how {
        Comparison::Equal => own,
        Comparison::NotEqual => b.binary(BinaryOp::Xor, all, own),
        Comparison::Less(_) => lower,
        Comparison::LessEqual(_) => up_to,
        Comparison::Greater(_) => b.binary(BinaryOp::Xor, all, up_to),
        Comparison::GreaterEqual(_) => b.binary(BinaryOp::Xor, all, lower),
    }
}

pub(super) fn all_lanes(b: &mut Builder) -> Value {
    let width = b.builtin(Builtin::WarpSize);
    let width = b.convert(width, Sign::Unsigned, Type::I64);
    let bits = b.constant(Type::I64, 64);
    let spare = b.binary(BinaryOp::Sub, bits, width);
    let ones = b.constant(Type::I64, u64::MAX);
    b.binary(BinaryOp::ShiftRight(Sign::Unsigned), ones, spare)
}
