//! Sees to it that a counterexample is a run that counts.
//!
//! Replay starts only the threads that an event needs. A run is left out if any thread of the launch breaks a promise of
//! the kernel or goes through a null pointer, before or after the fault. So is a launch that the host does not make.

use itertools::Itertools;

use super::Counterexample;
use crate::budget::limits;
use crate::engine::Engine;
use crate::ir::{Action, Flaws, Scope};
use crate::launch::ThreadIds;
use crate::replay::{self, Blind, Program, RunEnding, RunInput, Schedule, Undefined};
use crate::solve::{self, Effort, SatResult};
use crate::summary::Precision;
use crate::term::{Substitution, Term};

/// A launch with no more threads is run whole.
const MOST_THREADS: u128 = 4096;

/// Why the counterexample's run is left out. `None` if no thread was found at fault.
pub fn why_left_out(
    engine: &Engine,
    program: &Program,
    Counterexample { input, events, .. }: &Counterexample,
) -> Option<Undefined> {
    if let Some(doubt) =
        engine.host().filter(|_| !engine.is_trial).and_then(|host| host.path.doubt(&engine.kernel, input, events))
    {
        return Some(Undefined::NotFromHost(doubt));
    }
    let has_free_cluster = engine.launch().geometry.cluster.iter().any(|size| size.constant().is_none());
    if engine.host().is_some() && !engine.is_trial && has_free_cluster {
        return Some(Undefined::NotFromHost("the size of the host's clusters is not followed".to_owned()));
    }
    let has_promises = engine.kernel.find_instruction(|it| matches!(it.action, Action::Assume(_))).is_some();
    let may_breach = has_promises || input.bases.contains(&0);
    let suspects = may_breach.then(|| suspects(engine, input)).filter(|suspects| !suspects.is_empty())?;
    let geometry = &input.geometry;
    let is_suspected = suspects.iter().any(Option::is_some);
    let last = ThreadIds { bid: geometry.grid.map(|size| size - 1), tid: geometry.block.map(|size| size - 1) };
    let suspects = suspects.into_iter().map(|suspect| suspect.unwrap_or(last));
    let involved = events.iter().map(|event| event.ids).chain(suspects).collect_vec();
    let others = match geometry.threads() <= MOST_THREADS {
        true => geometry.group(Scope::Device, ThreadIds::default()).collect_vec(),
        false => {
            involved.iter().flat_map(|ids| geometry.group(Scope::Block, *ids).take(MOST_THREADS as usize)).collect()
        }
    };
    let threads = involved.into_iter().chain(others).unique().collect();
    let schedule = Schedule::of(threads, Flaws::NONE, limits::PROMISE_STEPS);
    match replay::run(program, input, &schedule, &mut Blind).ending {
        RunEnding::LeftOut(why) if why != Undefined::Poison => Some(why),
        RunEnding::OutOfSteps | RunEnding::Stalled(_) if is_suspected => Some(Undefined::Unchecked),
        _ => None,
    }
}

/// For each breach that the summary does not rule out at this launch, a thread that may commit it, if the solver finds one.
fn suspects(engine: &Engine, input: &RunInput) -> Vec<Option<ThreadIds>> {
    let launch = engine.launch();
    let symbolic = &launch.geometry;
    let concrete = &input.geometry;
    let sizes =
        [(&symbolic.block, concrete.block), (&symbolic.grid, concrete.grid), (&symbolic.cluster, concrete.cluster)];
    let sizes = sizes.into_iter().flat_map(|(terms, sizes)| terms.iter().zip(sizes.map(i128::from)));
    let arguments = engine.kernel.interface.parameter_ids().map(|id| input.argument(&engine.kernel, id));
    let values = sizes.chain(launch.parameters.iter().zip(arguments));
    let mut at_input = Substitution::of(values.map(|(term, value)| (term.clone(), value.into())));

    let suspect =
        |breach: &Term| match solve::satisfy(&at_input.apply(&breach.and(&launch.id_facts())), Effort::ShortSmt) {
            SatResult::Unsat => None,
            SatResult::Unknown(_) => Some(None),
            SatResult::Sat(solution) => Some(Some(launch.ids.map(|id| solution.value(id) as u32))),
        };
    engine.summary(Precision::USUAL).breaches.iter().unique().filter_map(suspect).unique().collect()
}
