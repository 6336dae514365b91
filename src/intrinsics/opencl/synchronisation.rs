//! Barriers and fences, and how OpenCL C and SPIR-V each number scopes, orderings and kinds of memory.

use super::request::{Choice, either, has_bits};
use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

const DEVICE: Spaces = Spaces { shared: false, ..Spaces::ALL };

pub const ROWS: &[Row] = &[
    row("barrier work_group_barrier", "block barrier over the flagged spaces", |b, r| {
        flagged_barrier(b, r, Scope::Block, Part::Whole)
    }),
    row("sub_group_barrier", "warp barrier over the flagged spaces", |b, r| {
        flagged_barrier(b, r, Scope::Warp, Part::Whole)
    }),
    row("intel_work_group_barrier_arrive", "first half of a block barrier", |b, r| {
        flagged_barrier(b, r, Scope::Block, Part::Arrive)
    }),
    row("intel_work_group_barrier_wait", "second half of a block barrier", |b, r| {
        flagged_barrier(b, r, Scope::Block, Part::Wait)
    }),
    row("ControlBarrier", "barrier over the spaces in its semantics", |b, r| control_barrier(b, r, Part::Whole)),
    row("ControlBarrierArriveINTEL", "first half of a barrier", |b, r| control_barrier(b, r, Part::Arrive)),
    row("ControlBarrierWaitINTEL", "second half of a barrier", |b, r| control_barrier(b, r, Part::Wait)),
    row("llvm.spv.group.memory.barrier.with.group.sync", "block barrier over shared memory", |b, _| {
        barrier(b, Barrier::whole(Scope::Block, Spaces::SHARED), Scope::Block)
    }),
    row("llvm.spv.device.memory.barrier.with.group.sync", "block barrier over buffers and images", |b, _| {
        barrier(b, Barrier::whole(Scope::Block, DEVICE), Scope::Device)
    }),
    row("llvm.spv.all.memory.barrier.with.group.sync", "block barrier over all memory", |b, _| {
        barrier(b, Barrier::whole(Scope::Block, Spaces::ALL), Scope::Device)
    }),
    row("llvm.spv.group.memory.barrier", "fence over shared memory", |b, _| {
        full_fence(b, Scope::Block, Spaces::SHARED)
    }),
    row("llvm.spv.device.memory.barrier", "fence over buffers and images", |b, _| full_fence(b, Scope::Device, DEVICE)),
    row("llvm.spv.all.memory.barrier", "fence over all memory", |b, _| full_fence(b, Scope::Device, Spaces::ALL)),
    row("mem_fence", "block fence", |b, r| legacy_fence(b, r, Ordering::AcquireRelease)),
    row("read_mem_fence", "block fence that acquires", |b, r| legacy_fence(b, r, Ordering::Acquire)),
    row("write_mem_fence", "block fence that releases", |b, r| legacy_fence(b, r, Ordering::Release)),
    row("atomic_work_item_fence", "fence with an ordering and a scope", |b, r| {
        let [flags, order, scope] = r.scalars()?;
        fence(b, Dialect::OpenCl, flags, order, scope)
    }),
    row("MemoryBarrier", "fence over the spaces in its semantics", |b, r| {
        let [scope, semantics] = r.scalars()?;
        fence(b, Dialect::Spirv, semantics, semantics, scope)
    }),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    OpenCl,
    Spirv,
}

impl Dialect {
    pub fn scope(self, b: &mut Builder, code: Value) -> Choice<Scope> {
        let codes = match self {
            Self::OpenCl => [(1, Scope::Block), (4, Scope::Warp), (0, Scope::Thread)],
            Self::Spirv => [(2, Scope::Block), (3, Scope::Warp), (4, Scope::Thread)],
        };
        Choice::by_code(b, code, &codes, Scope::Device)
    }

    pub fn ordering(self, b: &mut Builder, code: Value) -> Choice<Ordering> {
        let (code, codes) = match self {
            Self::OpenCl => (code, [0, 2, 3]),
            Self::Spirv => (b.binary_constant(BinaryOp::And, code, 0x1e), [0, 0x2, 0x4]),
        };
        let weaker = [(codes[0], Ordering::Relaxed), (codes[1], Ordering::Acquire), (codes[2], Ordering::Release)];
        Choice::by_code(b, code, &weaker, Ordering::AcquireRelease)
    }

    pub fn with_spaces(
        self,
        b: &mut Builder,
        flags: Value,
        results: &[Type],
        emit: &mut dyn FnMut(&mut Builder, Spaces) -> Lowered,
    ) -> Lowered {
        // Vulkan's buffers are "uniform memory", and OpenCL's are "cross-workgroup memory".
        let bits = if self == Self::OpenCl { [1, 2, 4] } else { [0x100, 0x40 | 0x200, 0x800] };
        let [shared, global, image] = bits.map(|bits| has_bits(b, flags, bits));
        either(b, shared, results, &mut |b, shared| {
            either(b, global, results, &mut |b, global| {
                either(b, image, results, &mut |b, image| emit(b, Spaces { shared, global, image }))
            })
        })
    }
}

/// Demands that all threads of the scope get here together, and orders nothing.
pub fn converge(b: &mut Builder, scope: Scope) {
    if scope != Scope::Thread {
        b.barrier(scope, Spaces::NONE);
    }
}

/// `(flags, [memory scope])`.
fn flagged_barrier(b: &mut Builder, r: &Request<'_>, scope: Scope, part: Part) -> Lowered {
    let flags = r.scalar(0).filter(|_| r.operands.len() <= 2)?;
    let memory = r.scalar(1).map_or(Choice::fixed(scope), |code| Dialect::OpenCl.scope(b, code));
    Dialect::OpenCl.with_spaces(b, flags, &[], &mut |b, spaces| {
        memory.emit(b, &[], &mut |b, memory| barrier(b, Barrier { part, ..Barrier::whole(scope, spaces) }, memory))
    })
}

fn control_barrier(b: &mut Builder, r: &Request<'_>, part: Part) -> Lowered {
    let [execution, memory, semantics] = r.scalars()?;
    let execution = Dialect::Spirv.scope(b, execution);
    let memory = Dialect::Spirv.scope(b, memory);
    let ordering = Dialect::Spirv.ordering(b, semantics);
    Dialect::Spirv.with_spaces(b, semantics, &[], &mut |b, spaces| {
        execution.emit(b, &[], &mut |b, scope| {
            let asked = Barrier { part, ..Barrier::whole(scope, spaces) };
            memory.emit(b, &[], &mut |b, scope| {
                ordering.emit(b, &[], &mut |b, ordering| ordered_barrier(b, asked, Atomicity { scope, ordering }))
            })
        })
    })
}

/// A barrier that only releases or only acquires is a fence, and a barrier that orders nothing itself.
fn ordered_barrier(b: &mut Builder, asked: Barrier, Atomicity { scope, ordering }: Atomicity) -> Lowered {
    let bare = Barrier { spaces: Spaces::NONE, ..asked };
    match (asked.part, ordering) {
        (_, Ordering::Relaxed) if asked.spaces != Spaces::NONE => {
            b.interface().take_for_granted("a barrier that names spaces and no ordering releases and acquires");
            barrier(b, asked, scope)
        }
        (Part::Whole, Ordering::Release) => emit_fence(b, scope, ordering, asked.spaces).and(barrier(b, bare, scope)),
        (Part::Whole, Ordering::Acquire) => barrier(b, bare, scope).and(emit_fence(b, scope, ordering, asked.spaces)),
        (Part::Arrive, Ordering::Acquire) | (Part::Wait, Ordering::Release) => barrier(b, bare, scope),
        _ => barrier(b, asked, scope),
    }
}

/// Memory is ordered within the narrower of the two scopes. A wider memory scope makes the barrier a fence too.
fn barrier(b: &mut Builder, barrier: Barrier, memory: Scope) -> Lowered {
    let fence = |b: &mut Builder, ordering, other_half| {
        if memory > barrier.scope && barrier.spaces != Spaces::NONE && barrier.part != other_half {
            b.effect(Action::Fence(Atomicity { scope: memory, ordering }, barrier.spaces));
        }
    };
    let wait = |b: &mut Builder, barrier: Barrier| {
        if barrier.scope != Scope::Thread {
            b.effect(Action::Barrier(barrier));
        }
    };
    if b.conventions().processor.starts_with("gfx") && barrier.part != Part::Wait {
        crate::intrinsics::amdgpu::before_barrier(b, memory, barrier.spaces);
    }
    fence(b, Ordering::Release, Part::Wait);
    if memory < barrier.scope {
        wait(b, Barrier { spaces: Spaces::NONE, ..barrier });
    }
    wait(b, Barrier { scope: barrier.scope.min(memory), ..barrier });
    fence(b, Ordering::Acquire, Part::Arrive);
    Some(Vec::new())
}

fn emit_fence(b: &mut Builder, scope: Scope, ordering: Ordering, spaces: Spaces) -> Lowered {
    if ordering != Ordering::Relaxed && spaces != Spaces::NONE {
        b.effect(Action::Fence(Atomicity { scope, ordering }, spaces));
    }
    Some(Vec::new())
}

fn full_fence(b: &mut Builder, scope: Scope, spaces: Spaces) -> Lowered {
    emit_fence(b, scope, Ordering::AcquireRelease, spaces)
}

fn legacy_fence(b: &mut Builder, r: &Request<'_>, ordering: Ordering) -> Lowered {
    let [flags] = r.scalars()?;
    Dialect::OpenCl.with_spaces(b, flags, &[], &mut |b, spaces| emit_fence(b, Scope::Block, ordering, spaces))
}

fn fence(b: &mut Builder, dialect: Dialect, flags: Value, order: Value, scope: Value) -> Lowered {
    let ordering = dialect.ordering(b, order);
    let scope = dialect.scope(b, scope);
    dialect.with_spaces(b, flags, &[], &mut |b, spaces| {
        ordering
            .emit(b, &[], &mut |b, ordering| scope.emit(b, &[], &mut |b, scope| emit_fence(b, scope, ordering, spaces)))
    })
}
