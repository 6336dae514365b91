//! Says in words what a kernel's verdicts rest on, and where they may cover nothing.
//!
//! What concerns the launch comes from its terms, and the rest from what the summary noted as it leant on it.

use std::sync::Arc;

use itertools::Itertools;

use super::digest::{Digest, USUAL};
use super::launch::{LARGEST_CLUSTER, NVIDIA_LIMITS, axes_read, max_block, spelt};
use super::{Engine, Expr, Operator};
use crate::ir::{Axis, BufferId, Space};
use crate::solve::{Effort, Solver};
use crate::summary::{Event, Reliance};
use crate::term::Term;
use crate::time::Limits;

/// What `bounds` could and could not check.
#[derive(Default)]
pub struct Coverage {
    /// The accessed buffers whose size is not known.
    pub unsized_buffers: Vec<BufferId>,
    /// Some access goes through a pointer of unknown origin.
    pub has_unknown_pointers: bool,
    pub has_sized_buffers: bool,
}

impl Engine {
    /// The default assumptions that matter for this kernel, in words. The setting's own are not repeated.
    pub fn assumptions(&self, limits: &Limits) -> Vec<String> {
        // Any proof came from a summary, even if there is no time left for the usual one.
        let digests = self.digest(USUAL, limits).map_or_else(|| self.digests.values(), |usual| vec![usual]);
        let mut said = self.launch_assumptions();
        said.extend(self.pointer_assumptions(&digests));
        let reliances = digests.iter().flat_map(|digest| &digest.summary.reliances).sorted().dedup();
        let promises = reliances.clone().filter_map(|it| if let Reliance::Promise(at) = it { Some(at) } else { None });
        said.extend(reliances.filter_map(|reliance| self.worded(reliance)));
        match &promises.map(ToString::to_string).unique().collect_vec()[..] {
            [] => {}
            [only] => said.push(format!("the promise at {only} holds")),
            all => said.push(format!("the promises at {} hold", all.join(", "))),
        }
        said.extend(self.kernel.interface.assumptions.iter().cloned());
        said
    }

    fn launch_assumptions(&self) -> Vec<String> {
        let (declared, launch, setting) = (&self.kernel.interface.launch, &self.launch, &self.setting);
        let read = axes_read(&self.kernel);
        let levels = [
            ("block", setting.block, declared.block, &launch.block),
            ("grid", setting.grid, declared.grid, &launch.grid),
        ];
        let (mut said, mut unread, mut limited) = (Vec::new(), Vec::new(), Vec::new());
        for (level, (name, flag, required, sizes)) in levels.into_iter().enumerate().skip(declared.programs.into()) {
            said.extend(
                required.filter(|_| flag.is_none()).map(|sizes| format!("{name} = {}, as declared", spelt(sizes))),
            );
            for axis in Axis::ALL.into_iter().filter(|_| flag.or(required).is_none()) {
                let (size, limit) = (&sizes[axis as usize], NVIDIA_LIMITS[level][axis as usize]);
                if !read[level][axis as usize] && size.is_true() {
                    unread.push(format!("{name}.{}", axis.name()));
                } else if declared.nvidia && axis != Axis::X && size.range().high == limit {
                    limited.push(format!("{name}.{} <= {limit}", axis.name()));
                }
            }
        }
        said.extend((!unread.is_empty()).then(|| format!("{} = 1", unread.join(" = "))));
        said.extend((!limited.is_empty()).then(|| format!("{}, as on NVIDIA's devices", limited.join(", "))));
        if launch.threads_per_block().constant().is_none() && setting.max_block.is_none() {
            said.push(format!("at most {} threads per block", max_block(&self.kernel, setting)));
        }
        said.extend(launch.blocks().constant().is_none().then(|| "fewer than 2^31 threads per dimension".to_owned()));
        if launch.cluster.iter().any(|size| size.constant().is_none()) {
            said.push(format!("at most {LARGEST_CLUSTER} blocks per cluster"));
        }
        let may_be_negative = |(_, size): &(BufferId, Expr)| {
            size.any(&|it| matches!(it, Expr::Parameter(_) | Expr::Binary(Operator::Sub, ..)))
        };
        said.extend(setting.sizes.iter().any(may_be_negative).then(|| "no stated size is negative".to_owned()));
        said
    }

    fn pointer_assumptions(&self, digests: &[Arc<Digest>]) -> Vec<String> {
        let interface = &self.kernel.interface;
        let touches = digests.iter().flat_map(|digest| &digest.summary.events).filter_map(Event::touch);
        let has_unknown_pointers = touches.clone().any(|touch| touch.buffer.is_none());
        let is_reachable =
            |id: &BufferId| matches!(interface.buffer(*id).space, Space::Global | Space::Constant | Space::Image);
        let accessed = touches.filter_map(|touch| touch.buffer).unique().filter(is_reachable);
        let (parameters, variables): (Vec<_>, Vec<_>) = accessed.partition(|id| interface.is_parameter(*id));
        let has_variables = variables.iter().any(|id| interface.may_overlap(*id));
        let has_restrict = parameters.iter().any(|id| interface.buffer(*id).restrict);
        let is_apart = !self.setting.may_alias;
        let said = [
            (is_apart && parameters.len() > 1, "pointer parameters do not overlap"),
            (is_apart && !parameters.is_empty() && has_variables, "no parameter points into a variable of the module"),
            (
                has_restrict && (has_unknown_pointers || !is_apart),
                "only pointers derived from a restrict parameter reach what it points to",
            ),
        ];
        said.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.to_owned()).collect()
    }

    fn worded(&self, reliance: &Reliance) -> Option<String> {
        let words = match reliance {
            Reliance::NoOverflow => "no undefined overflow reaches an address or a branch",
            Reliance::NoPartialOperation => "no division by 0 or oversized shift reaches an address or a branch",
            Reliance::StatedRanges => {
                "values that reach an address or a branch keep to the ranges that the input states"
            }
            Reliance::NoNullAccess => "no access goes through a null pointer",
            Reliance::Alignment => "buffers are aligned as they are declared",
            Reliance::WarpSize => {
                return self.setting.warp_size.is_none().then(|| format!("warps of {}", self.launch.warp_size));
            }
            Reliance::CollectivesMeet => "lanes that reach one warp collective in one iteration meet each other there",
            Reliance::LockStep => "lanes run in lock step at warp collectives that have no mask",
            Reliance::WarpAccessOrder => "a warp makes its collective accesses one after another",
            Reliance::Promise(_) => return None,
        };
        Some(words.to_owned())
    }

    /// The signs that a proof about this kernel in this setting covers nothing, or misses a part of the kernel.
    pub fn vacuities(&self, limits: &Limits) -> Vec<String> {
        if let Some(line) = self.kernel.assumes_false() {
            return vec![format!("every path ends at an `assume(false)` at line {line}, so the proof is vacuous")];
        }
        if self.launch.breaks_promise {
            return vec![
                "some thread of every launch breaks a promise of the kernel, so every run is left out".to_owned(),
            ];
        }
        let Some(digest) = self.digest(USUAL, limits) else { return Vec::new() };
        let (summary, premises) = (&digest.summary, self.launch.premises());
        let may_hold =
            |guard: &Term| !Solver { limits, effort: Effort::Algebra }.solve(&guard.and(&premises)).is_impossible();
        let undefined =
            summary.undefined.iter().filter(|(_, guard)| may_hold(guard)).map(|(at, _)| at.to_string()).unique();
        let mut warnings = undefined
            .map(|at| format!("every run that gets to {at} is left out, since its address or condition is undefined"))
            .collect_vec();
        let has_accesses = self.kernel.sites().iter().any(|site| !site.instruction.action.accesses().is_empty());
        let mut guards =
            summary.events.iter().filter(|it| it.touch().is_some() || !has_accesses).map(|it| &it.guard).dedup();
        if warnings.is_empty() && !guards.any(may_hold) {
            warnings.push(match has_accesses {
                true => "no access can run under the assumptions, so the proof is vacuous".to_owned(),
                false => "the kernel makes no access, so the proof is vacuous".to_owned(),
            });
        }
        warnings
    }

    pub fn coverage(&self, limits: &Limits) -> Coverage {
        let Some(digest) = self.digest(USUAL, limits) else { return Coverage::default() };
        let touches = digest.summary.events.iter().filter_map(Event::touch).filter(|touch| touch.texel.is_none());
        let is_image = |buffer: &BufferId| self.kernel.interface.buffer(*buffer).space == Space::Image;
        let accessed = touches.clone().filter_map(|touch| touch.buffer).filter(|it| !is_image(it)).sorted().dedup();
        let (sized, unsized_buffers): (Vec<_>, Vec<_>) =
            accessed.partition(|buffer| digest.sizes[buffer.index()].is_some());
        let has_unknown_pointers = touches.clone().any(|touch| touch.buffer.is_none());
        Coverage { unsized_buffers, has_unknown_pointers, has_sized_buffers: !sized.is_empty() }
    }
}
