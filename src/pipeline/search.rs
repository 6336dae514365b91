//! The search through states. It splits on a test only when no thread can go on without it, so roles keep in step.
//!
//! Claim: the states that it runs cover every launch. Both sides of a test are taken unless the facts refute one, and a
//! state is dropped only if the invariant of its fingerprint holds of it, whose general state is run in its place.
//! Some thread moves between any two such states, so none stands in for itself, and none is dropped while it passes a
//! thread over, so a role that never ends hides no other.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::invariants::{Invariant, StateNumbers};
use super::plan::SlicePlan;
use super::state::{Activity, BlockState, Control, ThreadControl};
use super::steps::{Explorer, Stepped, Suspension};
use super::values::{Numeral, ThreadValue};
use super::{Doubt, Exploration};
use crate::analysis::{Analysis, Criterion, PointsTo};
use crate::ir::{Action, Barrier, Members, Queue, Scope, SiteRole, Space};
use crate::launch::{Geometry, SymbolicLaunch, ThreadIds};
use crate::model::{Kernel, walk_instructions};
use crate::replay::{ExactFindings, Program};
use crate::solve::{self, Effort, FactBase};
use crate::term::{Anywhere, Bounds, Interval, Term, TermKind};

/// In steps: what it costs to look at a test, and at each thread of a state.
const COST_OF_TEST: u64 = 20_000;
const COST_OF_THREAD: u64 = 30;

struct StateSearch<'a> {
    explorer: Explorer<'a>,
    premises: Term,
    invariants: FxHashMap<u128, Invariant>,
    agenda: VecDeque<BlockState>,
}

/// `geometry` has the sizes of a block and of a cluster, which are those of every launch.
///
/// That a wait for products covers a whole warpgroup is taken for granted only where nothing is proved without it.
pub fn explore(kernel: &Kernel, launch: &SymbolicLaunch, geometry: &Geometry, most_steps: u64) -> (Exploration, u64) {
    let (wary, steps) = explore_with(kernel, launch, geometry, false, most_steps);
    let has_products = kernel.find_instruction(|it| it.action == Action::Commit(Queue::Matrix)).is_some();
    if wary.suspicions.is_empty() || !has_products {
        return (wary, steps);
    }
    let (trusting, more) = explore_with(kernel, launch, geometry, true, most_steps.saturating_sub(steps));
    (trusting, steps + more)
}

fn explore_with(
    kernel: &Kernel,
    launch: &SymbolicLaunch,
    geometry: &Geometry,
    joins_warpgroups: bool,
    most_steps: u64,
) -> (Exploration, u64) {
    let program = Program::new(kernel);
    let analysis = Analysis::new(kernel, PointsTo::of(kernel), Criterion::AddressesAndTests, &launch.overlaps);
    let plan = SlicePlan::of(&program, &analysis);
    let ids = geometry.group(Scope::Cluster, ThreadIds::default()).collect_vec();
    let threads = vec![ThreadControl::default(); ids.len()];
    let state = BlockState {
        control: Control {
            threads,
            objects: Default::default(),
            meetings: Default::default(),
            past: Default::default(),
        },
        roots: vec![vec![ThreadValue::default(); plan.roots.len()]; ids.len()],
        facts: Term::truth(true),
        paused: VecDeque::new(),
        laps: vec![0; ids.len()],
        has_had_turn: vec![false; ids.len()],
    };
    let explorer = Explorer {
        program: &program,
        plan: &plan,
        analysis: &analysis,
        launch,
        geometry: geometry.clone(),
        ids,
        state: state.clone(),
        bounds: FactBase::default(),
        zeros: Vec::new(),
        ready: VecDeque::new(),
        current: 0,
        computed: vec![Default::default(); kernel.values.len()],
        versions: [0; 2],
        symbolic: FxHashMap::default(),
        thresholds: BTreeSet::from([i32::MAX.into(), u32::MAX.into()]),
        limits: Default::default(),
        accesses: Default::default(),
        signals: Default::default(),
        findings: ExactFindings { joins_warpgroups, ..no_findings(kernel, &analysis) },
        suspicions: Vec::new(),
        has_moved: false,
        steps: 0,
        most_steps,
    };
    // A block's id stands for its cluster's, which is no greater.
    let blocks = launch.ids.bid.iter().zip(&launch.geometry.grid).map(|(id, size)| id.below(size));
    let premises = Term::all(blocks.chain([launch.facts.clone()]));
    let mut search = StateSearch { explorer, premises, invariants: FxHashMap::default(), agenda: [state].into() };
    let outcome = search.run();
    let Explorer { mut findings, suspicions, steps, .. } = search.explorer;
    if findings.may_deadlock {
        findings.may_be_missed.fill(true);
    }
    let findings = match outcome {
        Err(Suspension::Halts(halt)) => Err(halt),
        Err(_) => unreachable!("only a thread is suspended otherwise"),
        Ok(()) => Ok(findings),
    };
    (Exploration { findings, suspicions }, steps)
}

/// It speaks of shared memory and of named barriers alone.
fn no_findings(kernel: &Kernel, analysis: &Analysis) -> ExactFindings {
    let sites = kernel.sites.len();
    let mut findings = ExactFindings {
        is_whole_launch: true,
        may_race: kernel.interface.buffers.iter().map(|buffer| buffer.space != Space::Shared).collect(),
        offsets: vec![Some(Interval::ALL); sites],
        may_fail: vec![true; sites],
        may_be_missed: vec![true; sites],
        may_deadlock: false,
        joins_warpgroups: false,
        needs_convergence: false,
        has_irregular_barriers: false,
    };
    let is_shared = |pointer| analysis.points_to.at(pointer).may_be_in(&kernel.interface, Space::Shared);
    walk_instructions(&kernel.body, &mut |instruction| {
        let site = |role: SiteRole| instruction.sites[role].index();
        match &instruction.action {
            Action::Barrier(Barrier { members: Members::Named { count: Some(_), .. }, .. }) => {
                findings.may_be_missed[site(SiteRole::Main)] = false;
            }
            Action::Load(access) | Action::Store(access, _) | Action::Update(access, ..)
                if is_shared(access.pointer) =>
            {
                findings.offsets[site(SiteRole::Main)] = None;
            }
            Action::Transfer(transfer) => {
                for (side, role) in [(&transfer.from, SiteRole::Source), (&transfer.to, SiteRole::Main)] {
                    if side.as_ref().is_some_and(|side| is_shared(side.access.pointer)) {
                        findings.offsets[site(role)] = None;
                    }
                }
            }
            _ => {}
        }
        if instruction.action.object_access().is_some() {
            findings.offsets[site(SiteRole::Mbarrier)] = None;
        }
    });
    findings
}

impl StateSearch<'_> {
    /// Breadth first, so that the first suspicion needs few iterations.
    fn run(&mut self) -> Stepped {
        while let Some(state) = self.agenda.pop_front() {
            (self.explorer.state, self.explorer.has_moved) = (state, false);
            if !self.take_facts() {
                continue;
            }
            self.settle()?;
            if self.explorer.state.paused.is_empty() {
                self.conclude()?;
            } else if !self.explorer.has_moved || self.generalise()? {
                self.split()?;
            }
        }
        Ok(())
    }

    /// False if they contradict each other.
    fn take_facts(&mut self) -> bool {
        let facts = FactBase::new(self.premises.and(&self.explorer.state.facts).conjuncts());
        self.explorer.symbolic.clear();
        self.explorer.steps += COST_OF_THREAD * self.explorer.ids.len() as u64;
        facts.map(|facts| (self.explorer.zeros, self.explorer.bounds) = (facts.equalities(), facts)).is_ok()
    }

    /// Runs each thread that can go on, and each whose test may have been decided.
    fn settle(&mut self) -> Stepped {
        let explorer = &mut self.explorer;
        let paused = std::mem::take(&mut explorer.state.paused);
        let threads = &mut explorer.state.control.threads;
        let running = threads.iter().positions(|thread| thread.activity == Activity::Running).collect_vec();
        for thread in paused.into_iter().map(|(thread, _)| thread).chain(running) {
            threads[thread].activity = Activity::Running;
            explorer.ready.push_back(thread);
        }
        while !explorer.ready.is_empty() {
            explorer.run()?;
            explorer.excuse_exits()?;
        }
        Ok(())
    }

    /// With no thread able to go on.
    fn conclude(&mut self) -> Stepped {
        let explorer = &mut self.explorer;
        for thread in 0..explorer.ids.len() {
            explorer.switch_to(thread);
            match explorer.thread().activity {
                Activity::Ended => continue,
                Activity::Polling(place, parity) => explorer.confirm_stuck(place, parity)?,
                Activity::Meeting(key) if key.scope != Scope::Warp => {}
                _ => return Err(explorer.doubt(Doubt::Partners)),
            }
            if !std::mem::replace(&mut explorer.findings.may_deadlock, true) {
                explorer.suspect(None);
            }
        }
        Ok(())
    }

    /// Puts a general state in place of one whose fingerprint has come before. Says whether there is more to do.
    fn generalise(&mut self) -> Stepped<bool> {
        let Explorer { state, plan, bounds, thresholds, limits, .. } = &mut self.explorer;
        let mut slots = Vec::new();
        for (thread, roots) in state.roots.iter_mut().enumerate() {
            for (slot, root) in roots.iter_mut().enumerate() {
                if !plan.roots[slot].live.contains(&state.control.threads[thread].pc) {
                    *root = ThreadValue::default();
                }
                slots.extend(root.number.term(plan.roots[slot].bits).map(|term| ((thread, slot), term)));
            }
        }
        let (slots, numbers): (Vec<_>, Vec<_>) = slots.into_iter().unzip();
        let fingerprint = state.fingerprint();
        let Some(invariant) = self.invariants.get_mut(&fingerprint) else {
            self.invariants.insert(fingerprint, Invariant::of(numbers, &state.facts));
            state.has_had_turn.fill(false);
            return Ok(true);
        };
        let is_second = invariant.first_facts.is_some();
        if let Some(first) = &invariant.first_facts {
            // The threads of one role have the same counters.
            let leaders = (0..state.roots.len()).unique_by(|thread| state.control.threads[*thread].pc).collect_vec();
            let bounded = slots.iter().positions(|(thread, _)| leaders.contains(thread)).collect_vec();
            invariant.choose_measures(&FactBase::of(&self.premises.and(first)), limits, &bounded);
        }
        let Ok(has_grown) = invariant.take_in(&StateNumbers { numbers, bounds }, thresholds) else {
            return Err(self.explorer.doubt(Doubt::UnknownValue));
        };
        if !has_grown && !is_second {
            let passed_over = state.paused.iter().position(|(thread, _)| !state.has_had_turn[*thread]);
            passed_over.inspect(|index| state.paused.rotate_left(*index));
            return Ok(passed_over.is_some());
        }
        state.has_had_turn.fill(false);
        let (numbers, facts) = invariant.general_state();
        state.facts = facts;
        for ((thread, slot), number) in slots.into_iter().zip(numbers) {
            state.roots[thread][slot].number = Numeral::of_term(number, plan.roots[slot].bits, &Anywhere);
        }
        // The tests were in the old variables. Settling again finds them in the new ones.
        if !self.take_facts() {
            return Ok(false);
        }
        self.settle()?;
        if self.explorer.state.paused.is_empty() {
            self.conclude()?;
            return Ok(false);
        }
        Ok(true)
    }

    /// With what follows from it: a counter that is not at its limit, and not beyond it, is below it.
    fn tightened(&self, test: Term) -> Term {
        let denied = !&test;
        let sum = denied.operands().first().filter(|_| denied.kind() == TermKind::Zero);
        let gap =
            sum.and_then(|sum| [sum.clone(), -sum].into_iter().find(|gap| self.explorer.bounds.is_non_negative(gap)));
        gap.map_or(test.clone(), |gap| test.and(&(gap - 1).non_negative()))
    }

    fn split(&mut self) -> Stepped {
        let state = &self.explorer.state;
        let Some((thread, Some(test))) = state.paused.front().cloned() else {
            self.agenda.push_back(state.clone());
            return Ok(());
        };
        let sides = [!&test, test].map(|side| state.facts.and(&self.tightened(side)));
        if sides.contains(&state.facts) {
            self.explorer.switch_to(thread);
            return Err(self.explorer.doubt(Doubt::UnknownValue));
        }
        let is_possible = |facts: &Term| !solve::is_unsat(&self.premises.and(facts), Effort::Algebra);
        self.agenda.extend(sides.into_iter().filter(is_possible).map(|facts| BlockState { facts, ..state.clone() }));
        self.explorer.steps += COST_OF_TEST;
        Ok(())
    }
}
