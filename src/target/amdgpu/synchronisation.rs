//! Barriers, waits on counters, and the markers that only steer code generation.
//!
//! A barrier orders no memory by itself. Lowering adds the spaces that the fences beside it cover.

use super::lanes::active_lanes;
use crate::flow::{Builder, FenceRule};
use crate::ir::*;
use crate::target::intrinsic::{Row, identity, unknown};
use crate::target::table::row;
use crate::target::{Call, Lowered};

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
        let counters = call.immediate(b, 0)?;
        wait_for_loads(b, counters & 0xf | counters >> 10 & 0x30);
        // From gfx11 on `lgkmcnt` has bits 4 to 9, and before that bits 8 and up.
        let is_narrow = b.interface().launch.warp_size == 32;
        if counters & 0xf00 == 0 || is_narrow && counters & 0x3f0 == 0 {
            drain_shared(b);
        }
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

fn drain_copies(b: &mut Builder) {
    b.effect(Action::Commit(Queue::Bulk));
    wait(b, Queue::Bulk, 0);
}

/// A wait until `vmcnt` is at most `outstanding`.
pub fn wait_for_loads(b: &mut Builder, outstanding: u64) {
    if outstanding < NO_VECTOR_WAIT {
        wait(b, Queue::Copy, outstanding);
    }
    if outstanding == 0 {
        drain_copies(b);
    }
}

/// Shared memory has no cache, so a barrier after this orders it with no further fence.
pub fn drain_shared(b: &mut Builder) {
    b.set_fence_rule(FenceRule::Before);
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
