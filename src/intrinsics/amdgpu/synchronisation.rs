//! Barriers, waits on counters, and the markers that only steer code generation.
//!
//! A barrier orders no memory by itself. Lowering adds the spaces that the fences beside it cover.

use super::generation;
use super::lanes::active_lanes;
use crate::flow::{Builder, FenceRule};
use crate::intrinsics::intrinsic::{Row, identity, unknown};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

/// The value of `vmcnt` that waits for nothing.
const NO_VECTOR_WAIT: u64 = 63;

pub const ROWS: &[Row] = &[
    row("s.barrier", "a block barrier, which orders what its fences cover", |b, _| {
        barrier(b, Scope::Block, Part::Whole)
    }),
    row("s.cluster.barrier", "the same for a cluster", |b, _| barrier(b, Scope::Cluster, Part::Whole)),
    row("s.barrier.signal s.barrier.signal.isfirst", "arrives at the barrier of a block or cluster", |b, call| {
        half(b, call, Part::Arrive)
    }),
    row("s.barrier.wait", "waits for that barrier", |b, call| half(b, call, Part::Wait)),
    row("wave.barrier", "a barrier of the active lanes, which orders what its fences cover", |b, _| {
        let members = Members::Lanes(active_lanes(b));
        b.effect(Action::Barrier(Barrier { members, ..Barrier::whole(Scope::Warp, Spaces::NONE) }));
        Some(Vec::new())
    }),
    row("s.waitcnt", "`vmcnt` ends loads to shared memory; `lgkmcnt(0)` is a fence for shared memory", |b, call| {
        wait_for_counters(b, call.immediate(b, 0)?);
        Some(Vec::new())
    }),
    row("s.wait.dscnt", "with 0, a fence for shared memory", |b, call| {
        if call.immediate(b, 0)? == 0 {
            drain_shared(b);
        }
        Some(Vec::new())
    }),
    row("asyncmark", "closes a group of asynchronous copies", |b, _| {
        b.effect(Action::Commit(Queue::Bulk));
        Some(Vec::new())
    }),
    row("wait.asyncmark", "ends all but the newest groups", |b, call| {
        wait(b, Queue::Bulk, call.immediate(b, 0)?);
        Some(Vec::new())
    }),
    row("s.wait.asynccnt", "with 0, ends all asynchronous copies", |b, call| {
        (call.immediate(b, 0)? == 0).then(|| drain_copies(b))?;
        Some(Vec::new())
    }),
    row("endpgm", "ends the thread", |b, _| {
        b.end_thread();
        Some(Vec::new())
    }),
    row("if else if.break loop", "the lane's own part in a structured branch", structured),
    row("addrspacecast.nonnull wqm softwqm strict.wqm wwm strict.wwm", "its operand", identity),
    row(
        "end.cf unreachable sched.* iglp.opt s.sleep* s.nop s.setprio* s.setreg s.wait.* s.dcache.* buffer.wbinvl1* \
         s.incperflevel s.decperflevel s.ttracedata* s.sendmsg s.monitor.sleep s.prefetch.data \
         s.buffer.prefetch.data flat.prefetch global.prefetch",
        "no effect",
        unknown,
    ),
];

pub fn barrier(b: &mut Builder, scope: Scope, part: Part) -> Lowered {
    b.effect(Action::Barrier(Barrier { part, ..Barrier::whole(scope, Spaces::NONE) }));
    Some(Vec::new())
}

/// The barrier with a negative number belongs to the hardware. Named ones are not modelled.
pub fn barrier_scope(number: i64) -> Option<Scope> {
    [(-1, Scope::Block), (-3, Scope::Cluster)].into_iter().find(|it| it.0 == number).map(|it| it.1)
}

fn half(b: &mut Builder, call: &Call<'_>, part: Part) -> Lowered {
    let scope = barrier_scope((call.immediate(b, 0)? as i16).into())?;
    barrier(b, scope, part)?;
    unknown(b, call)
}

fn wait(b: &mut Builder, queue: Queue, keep: u64) {
    b.effect(Action::Wait(Wait::Groups { queue, keep: keep as u32, reads_only: false }));
}

pub fn drain_copies(b: &mut Builder) {
    b.effect(Action::Commit(Queue::Bulk));
    wait(b, Queue::Bulk, 0);
}

/// From the operand of `s_waitcnt`, whose layout depends on the processor.
pub fn wait_for_counters(b: &mut Builder, bits: u64) {
    let decode = |generation| match generation {
        ..=8 => (bits & 0xf, bits >> 8 & 0xf),
        9 => (bits & 0xf | bits >> 10 & 0x30, bits >> 8 & 0xf),
        10 => (bits & 0xf | bits >> 10 & 0x30, bits >> 8 & 0x3f),
        _ => (bits >> 10 & 0x3f, bits >> 4 & 0x3f),
    };
    let (vector, shared) = decode(if bits == 0 { 9 } else { generation(b) });
    wait_for_loads(b, vector);
    if shared == 0 {
        drain_shared(b);
    }
}

/// Comes before a fence. LLVM makes a release over shared memory wait for the plain loads to it.
pub fn before_fence(b: &mut Builder, fence: Atomicity, spaces: Spaces) {
    if fence.ordering.releases() && fence.scope >= Scope::Block && spaces.shared {
        b.conventions().fences_end_copies = true;
        wait(b, Queue::Copy, 0);
    }
}

/// A barrier that LLVM writes between two fences.
pub fn before_barrier(b: &mut Builder, scope: Scope, spaces: Spaces) {
    before_fence(b, Atomicity { scope, ordering: Ordering::Release }, spaces);
}

/// A wait until `vmcnt` is at most `outstanding`.
pub fn wait_for_loads(b: &mut Builder, outstanding: u64) {
    if outstanding < NO_VECTOR_WAIT {
        wait(b, Queue::Copy, outstanding);
    }
    if outstanding == 0 {
        drain_copies(b);
    } else if outstanding < NO_VECTOR_WAIT {
        b.interface().take_for_granted("only loads to shared memory count in `vmcnt`");
    }
}

/// Shared memory has no cache, so a barrier after this orders it with no further fence.
pub fn drain_shared(b: &mut Builder) {
    b.set_fence_rule(FenceRule::Before(Spaces::SHARED));
    let fence = Atomicity { scope: Scope::Block, ordering: Ordering::AcquireRelease };
    b.effect(Action::Fence(fence, Spaces::SHARED));
}

/// A saved mask of lanes is modelled by the lane's own bit of it, as 0 or 1.
fn structured(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let is_set = |b: &mut Builder, mask| b.compare_constant(Comparison::NotEqual, mask, 0);
    let first = call.scalar(0)?;
    let enters = match call.name {
        "if" => first,
        "else" => is_set(b, first),
        "loop" => return Some(vec![is_set(b, first)]),
        _ => {
            let leaves = b.convert(first, Sign::Unsigned, call.result()?);
            return Some(vec![b.binary(BinaryOp::Or, leaves, call.scalar(1)?)]);
        }
    };
    let skips = b.not(enters);
    Some(vec![enters, b.convert(skips, Sign::Unsigned, *call.results.get(1)?)])
}
