//! Says in words which of the default assumptions a kernel's verdicts rest on.

use rustc_hash::FxHashSet;

use super::Engine;
use super::launch::{axes_read, max_block, spelt};
use crate::ir::{Action, Axis, BinaryOp, Builtin, Op, Scope, Space, Value};
use crate::model::walk_instructions;

impl Engine {
    /// The default assumptions that matter for this kernel, in words. The setting's own are not repeated.
    pub fn assumptions(&self) -> Vec<String> {
        let (interface, launch, setting) = (&self.kernel.interface, &self.launch, &self.setting);
        let (declared, read, mut said) = (&interface.launch, axes_read(&self.kernel), Vec::new());
        let levels = [
            ("block", setting.block, declared.block, &launch.block),
            ("grid", setting.grid, declared.grid, &launch.grid),
        ];
        let mut unread = Vec::new();
        for (level, (name, flag, declared, sizes)) in levels.into_iter().enumerate().skip(declared.programs.into()) {
            said.extend(
                declared.filter(|_| flag.is_none()).map(|sizes| format!("{name} = {}, as declared", spelt(sizes))),
            );
            let axes =
                Axis::ALL.into_iter().filter(|axis| !read[level][*axis as usize] && sizes[*axis as usize].is_true());
            unread.extend(axes.filter(|_| flag.or(declared).is_none()).map(|axis| format!("{name}.{}", axis.name())));
        }
        said.extend((!unread.is_empty()).then(|| format!("{} = 1", unread.join(" = "))));
        if launch.threads_per_block().constant().is_none() && setting.max_block.is_none() {
            said.push(format!("at most {} threads per block", max_block(&self.kernel, setting)));
        }
        said.extend(launch.blocks().constant().is_none().then(|| "fewer than 2^31 threads per dimension".to_owned()));
        let is_pointer = |id: &_| interface.is_parameter(*id) && interface.buffer(*id).space != Space::Shared;
        let is_apart = !setting.may_alias && interface.buffer_ids().filter(is_pointer).count() > 1;
        said.extend(is_apart.then(|| "pointer parameters do not overlap".to_owned()));
        let (mut promises, mut divides, mut has_warps, mut sees_addresses) = (false, false, false, false);
        let mut constants = FxHashSet::<Value>::default();
        walk_instructions(&self.kernel.body, &mut |instruction| match &instruction.action {
            Action::Compute(Op::Constant(1..), _) => constants.extend(instruction.results.first()),
            Action::Compute(Op::Binary(op, flags), operands) => {
                promises |= flags.nsw || flags.nuw;
                let is_partial =
                    matches!(op, BinaryOp::Div(_) | BinaryOp::Rem(_) | BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_));
                divides |= is_partial && !constants.contains(&operands[1]);
            }
            Action::Compute(Op::ToInteger, _) => sees_addresses = true,
            Action::Compute(Op::Builtin(Builtin::Lane | Builtin::Warp | Builtin::WarpSize), _) => has_warps = true,
            Action::Barrier(barrier) => has_warps |= barrier.scope == Scope::Warp,
            _ => {}
        });
        said.extend(promises.then(|| "no undefined overflow reaches an address or a branch".to_owned()));
        said.extend(divides.then(|| "no division by 0 or oversized shift reaches an address or a branch".to_owned()));
        let has_arrays = interface.buffer_ids().any(|id| !is_pointer(&id));
        said.extend(
            (sees_addresses && has_arrays).then(|| "the kernel's own arrays start at multiples of 256".to_owned()),
        );
        said.extend((has_warps && setting.warp_size.is_none()).then(|| format!("warps of {}", launch.warp_size)));
        said.extend(interface.assumptions.iter().cloned());
        said
    }
}
