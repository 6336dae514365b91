//! Says in words what a kernel's verdicts rest on, and where they may cover nothing.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Engine;
use super::placement::{ALLOCATION_ALIGNMENT, dynamic_shared_alignment};
use crate::ir::{Action, BufferId, Op, Space};
use crate::launch::describe_defaults;
use crate::model::Kernel;
use crate::solve::{self, Effort};
use crate::summary::{Reliance, Summary, SummaryEvent};
use crate::term::Term;

/// What `bounds` could and could not check.
#[derive(Default)]
pub struct Coverage {
    /// The accessed buffers whose size is not known.
    pub unsized_buffers: Vec<BufferId>,
    /// Some access goes through a pointer of unknown provenance.
    pub has_unknown_pointers: bool,
    pub has_sized_buffers: bool,
}

impl Coverage {
    pub fn of(kernel: &Kernel, summary: &Summary) -> Self {
        let accesses =
            summary.events.iter().filter_map(SummaryEvent::access).filter(|it| it.footprint.texel().is_none());
        let has_bytes = |buffer: &BufferId| kernel.interface.buffer(*buffer).space != Space::Image;
        let accessed = accesses.clone().filter_map(|access| access.buffer).filter(has_bytes).sorted().dedup();
        let (sized, unsized_buffers): (Vec<_>, Vec<_>) = accessed.partition(|id| summary.sizes[id.index()].is_some());
        let has_unknown_pointers = accesses.clone().any(|access| access.buffer.is_none());
        Self { unsized_buffers, has_unknown_pointers, has_sized_buffers: !sized.is_empty() }
    }
}

/// The defaults of the launch, these reliances, and what reading the input took for granted.
pub fn describe_assumptions(engine: &Engine, reliances: &BTreeSet<Reliance>) -> Vec<String> {
    let mut said = describe_defaults(&engine.kernel, &engine.assumed, &engine.launch);
    said.extend(reliances.iter().filter_map(|reliance| describe(engine, reliance)));
    let promises = reliances.iter().filter_map(|it| if let Reliance::Promise(at) = it { Some(at) } else { None });
    match &promises.map(ToString::to_string).unique().collect_vec()[..] {
        [] => {}
        [only] => said.push(format!("the promise at {only} holds")),
        all => said.push(format!("the promises at {} hold", all.join(", "))),
    }
    let reaches_out =
        engine.kernel.find_instruction(|it| matches!(it.action, Action::Compute(Op::InBlock, _))).is_some();
    said.extend(
        reaches_out.then(|| "a block whose shared memory another touches exists, and has not ended".to_owned()),
    );
    said.extend(engine.kernel.interface.assumptions.iter().cloned());
    said
}

fn describe(engine: &Engine, reliance: &Reliance) -> Option<String> {
    let words = match reliance {
        Reliance::ParametersApart if !engine.assumed.aliases.is_empty() => {
            "pointer parameters do not overlap otherwise"
        }
        Reliance::ParametersApart => "pointer parameters do not overlap",
        Reliance::ParametersApartFromVariables => "no parameter points into a variable of the module",
        Reliance::Restrict => "only pointers derived from a restrict parameter reach what it points to",
        Reliance::NoOverflow => "no undefined overflow reaches an address or a branch",
        Reliance::NoPartialOperation => "no division by 0 or oversized shift reaches an address or a branch",
        Reliance::StatedRanges => "values that reach an address or a branch keep to the ranges that the input states",
        Reliance::NoNullAccess => "no access goes through a null pointer",
        Reliance::Alignment => "buffers are aligned as they are declared",
        Reliance::LastingVariables => "for uninit, a variable that a loop declares keeps its value between iterations",
        Reliance::Allocated => {
            let shared = dynamic_shared_alignment(&engine.kernel.interface);
            let shared =
                shared.map(|bytes| format!(", and dynamic shared memory at one of {bytes}")).unwrap_or_default();
            return Some(format!(
                "for alignment, pointer parameters start at multiples of {ALLOCATION_ALIGNMENT} bytes{shared}"
            ));
        }
        Reliance::WarpSize => {
            return engine
                .assumed
                .warp_size
                .is_none()
                .then(|| format!("warps of {}", engine.launch.geometry.warp_size));
        }
        Reliance::CollectivesMeet => "lanes that reach one warp collective in one iteration meet each other there",
        Reliance::LockStep => "lanes run in lock step at warp collectives that have no mask",
        Reliance::WarpAccessOrder => "a warp makes its collective accesses one after another",
        Reliance::Termination => "every thread runs to its end",
        Reliance::LoopsEnd => "no thread stays in a loop for ever, other than to wait",
        Reliance::Warpgroups => "the warps of a warpgroup leave `wgmma.wait_group` together",
        Reliance::Promise(_) => return None,
    };
    Some(words.to_owned())
}

/// The signs that a proof over this summary covers nothing, or misses a part of the kernel.
pub fn vacuities(engine: &Engine, summary: &Summary) -> Vec<String> {
    if let Some(line) = engine.kernel.assumes_false() {
        return vec![format!("every path ends at an `assume(false)` at line {line}, so the proof is vacuous")];
    }
    if engine.launch.breaks_promise {
        return vec!["some thread of every launch breaks a promise of the kernel, so every run is left out".to_owned()];
    }
    if engine.launch.may_lack_memory {
        return vec!["no memory was found that satisfies all the facts, so the proof may be vacuous".to_owned()];
    }
    let premises = engine.launch.premises();
    let may_hold = |guard: &Term| !solve::is_unsat(&guard.and(&premises), Effort::Algebra);
    let undefined =
        summary.undefined.iter().filter(|(_, guard)| may_hold(guard)).map(|(at, _)| at.to_string()).unique();
    let mut warnings = undefined
        .map(|at| format!("every run that gets to {at} is left out, since its address or condition is undefined"))
        .collect_vec();
    let has_accesses = engine.kernel.find_instruction(|it| !it.action.accesses().is_empty()).is_some();
    let telling = summary.events.iter().filter(|event| event.access().is_some() || !has_accesses);
    if warnings.is_empty() && !telling.map(|event| &event.guard).dedup().any(may_hold) {
        warnings.push(match has_accesses {
            true => "no access can run under the assumptions, so the proof is vacuous".to_owned(),
            false => "the kernel makes no access, so the proof is vacuous".to_owned(),
        });
    }
    warnings
}
