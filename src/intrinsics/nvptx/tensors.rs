//! Copies through a tensor map (TMA). Each moves one box, which is contiguous in shared memory.

use super::copies::multicast;
use super::memory::{pointer, span};
use super::{Operation, Row};
use crate::flow::{self, Builder};
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("cp.async.bulk.tensor.g2s", "writes one box, and signals", load),
    row("cp.async.bulk.tensor.s2g cp.async.bulk.tensor.reduce", "reads one box, in a group", store),
];

const BOX_ALIGNMENT: u64 = 128;
const GLOBAL_SIDE: &str = "the global side of a tensor copy races with nothing";

fn box_bytes(builder: &mut Builder, map: Value) -> Value {
    let map = builder.convert(map, Sign::Unsigned, Type::Pointer);
    let bytes = builder.compute(Op::Opaque(flow::BOX_BYTES.into()), &[map], Type::I32);
    let is_missing = builder.compare_constant(Comparison::Equal, bytes, 0);
    builder.when(is_missing, |builder| builder.unsupported("a tensor copy whose size no `--tensor-map` gives"));
    bytes
}

/// `to, barrier, map, coordinates`, and for a cluster `blocks, hint, whether to copy to all those blocks`.
fn load(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [to, barrier, map] = operation.take()?;
    let flag = operation.operands.iter().position(|it| builder.type_of(*it) == Type::BOOL);
    let blocks = match flag.filter(|_| !operation.has("cta")) {
        Some(flag @ 5..) => {
            (builder.constant_of(operation.operands[flag])? != 0).then_some(operation.operands[flag - 2])
        }
        _ => None,
    };
    // With two blocks in a group, the signal may go to the other one.
    let group = flag.and_then(|flag| operation.operands.get(flag + 2));
    if group.is_some_and(|group| builder.constant_of(*group).is_none_or(|blocks| blocks > 1)) {
        return None;
    }
    let bytes = box_bytes(builder, map);
    let places = [to, barrier].map(|address| pointer(builder, address));
    write_box(builder, places, bytes, blocks);
    Some(Vec::new())
}

/// `from, map, coordinates`.
fn store(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [from, map] = operation.take()?;
    let bytes = box_bytes(builder, map);
    read_box(builder, from, bytes);
    Some(Vec::new())
}

/// To the first place, with a signal to the second; in each of the `blocks`, if there are any.
pub fn write_box(builder: &mut Builder, places: [Value; 2], bytes: Value, blocks: Option<Value>) {
    builder.interface().take_for_granted(GLOBAL_SIDE);
    multicast(builder, places, blocks, |builder, [to, barrier]| {
        let to = span(builder, to, bytes, BOX_ALIGNMENT);
        builder.transfer_by_proxy(Some(to), None, Completion::Mbarrier(barrier));
    });
}

pub fn read_box(builder: &mut Builder, from: Value, bytes: Value) {
    builder.interface().take_for_granted(GLOBAL_SIDE);
    let from = span(builder, from, bytes, BOX_ALIGNMENT);
    builder.transfer_by_proxy(None, Some(from), Completion::Group(Queue::Bulk));
}
