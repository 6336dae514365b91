//! Sees to it that a witness is a run that counts.
//!
//! Replay starts only the threads that an event needs. A run is left out if any thread of the launch breaks a promise of
//! the kernel or goes through a null pointer, before or after the fault.

use itertools::Itertools;

use crate::engine::Engine;
use crate::engine::digest::USUAL;
use crate::ir::{Action, ParameterKind, Scope, sign_extend};
use crate::model::walk_instructions;
use crate::replay::{self, Ids, Input, Program, Seen, Void, Watch};
use crate::solve::{Effort, Outcome, Solver};
use crate::term::{Rewriter, Term};
use crate::time::Limits;

/// A launch with no more threads is run whole.
const MOST_THREADS: u128 = 4096;
const STEPS: u64 = 10_000_000;

impl Engine {
    /// Why the run on this input, which has these events, is left out. `None` if no thread was found at fault.
    pub(super) fn breach(&self, input: &Input, events: &[Seen], limits: &Limits) -> Option<Void> {
        let mut may_breach = input.bases.contains(&0);
        walk_instructions(&self.kernel.body, &mut |it| may_breach |= matches!(it.action, Action::Assume(_)));
        let suspects = may_breach.then(|| self.suspects(input, limits)).filter(|suspects| !suspects.is_empty())?;
        let shape = &input.shape;
        let involved = events.iter().map(|event| event.ids).chain(suspects).collect_vec();
        let others = match shape.threads() <= MOST_THREADS {
            true => shape.group(Scope::Device, Ids::default()).collect_vec(),
            false => involved.iter().flat_map(|ids| shape.group(Scope::Block, *ids)).collect(),
        };
        let watch = Watch {
            threads: involved.into_iter().chain(others).unique().collect(),
            sites: vec![false; self.sites.len()],
            repeats: 0,
            expected: Vec::new(),
            interleaves: false,
            steps: STEPS,
        };
        replay::run(&Program::new(&self.kernel), input, &watch, limits).void.filter(|void| *void != Void::Poison)
    }

    /// For each breach that the summary does not rule out at this launch, a thread that may commit it.
    fn suspects(&self, input: &Input, limits: &Limits) -> Vec<Ids> {
        let (launch, shape) = (&self.launch, &input.shape);
        let last = Ids { bid: shape.grid.map(|size| size - 1), tid: shape.block.map(|size| size - 1) };
        let Some(digest) = self.digest(USUAL, limits) else { return vec![last] };
        let sizes = [(&launch.block, shape.block), (&launch.grid, shape.grid), (&launch.cluster, shape.cluster)];
        let sizes = sizes.into_iter().flat_map(|(terms, sizes)| terms.iter().zip(sizes.map(i128::from)));
        let arguments = self.kernel.interface.parameters.iter().zip(&input.arguments).map(|(it, bits)| match it.kind {
            ParameterKind::Integer(width @ 2..) | ParameterKind::Float(width) => sign_extend(*bits, width).into(),
            _ => i128::from(*bits),
        });
        let values = sizes.chain(launch.parameters.iter().zip(arguments));
        let mut pinned = Rewriter::of(values.map(|(term, value)| (term.clone(), value.into())));
        let suspect = |breach: &Term| match (Solver { limits, effort: Effort::Brief })
            .satisfy(&pinned.apply(&breach.and(&launch.id_facts())))
        {
            Outcome::Impossible => None,
            Outcome::Undecided => Some(last),
            Outcome::Possible(model) => {
                let [bid, tid] = [&launch.bid, &launch.tid].map(|ids| ids.each_ref().map(|id| model.value(id) as u32));
                Some(Ids { bid, tid })
            }
        };
        digest.summary.breaches.iter().unique().filter_map(suspect).unique().collect()
    }
}
