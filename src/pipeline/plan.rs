//! Which parts of the code bear on synchronisation and on shared memory: a backward slice, over flat code.
//!
//! A *root* is a value that a thread must keep: a variable of a loop, the result of a block, or that of an effect.
//! Every other value is a pure function of roots, and is computed when it is asked for.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::analysis::Analysis;
use crate::ir::*;
use crate::replay::{Code, Program};

pub struct SlicePlan<'k> {
    /// For each value that is computed.
    pub definitions: Vec<Option<Computed<'k>>>,
    /// For each value, whether it depends on no root.
    pub is_invariant: Vec<bool>,
    /// For each value, its index among the roots that are needed.
    pub slots: Vec<Option<usize>>,
    pub roots: Vec<Root>,
    /// For each instruction, whether it is executed.
    pub matters: Vec<bool>,
    /// For each that is not, the first place after it at which there is something to do.
    pub next: Vec<usize>,
    /// For each branch and each start of an `each`.
    pub regions: Vec<Option<BranchRegion>>,
    /// Where the body of each loop that synchronises starts.
    pub synchronising_loops: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Computed<'k> {
    pub op: &'k Op,
    pub operands: &'k [Value],
    /// It depends on the index of an `each`.
    pub is_in_each: bool,
}

pub struct Root {
    pub bits: u32,
    /// Where it can be read.
    pub live: Range<usize>,
}

/// The code between a branch and the place where its sides meet again.
pub struct BranchRegion {
    pub end: usize,
    instructions: Vec<usize>,
    pub synchronises: bool,

    pub touches_shared: bool,
    pub has_masks: bool,
    /// The slots that it sets and that outlive it.
    pub assigned: Vec<usize>,
}

impl BranchRegion {
    pub fn contains(&self, pc: usize) -> bool {
        self.instructions.binary_search(&pc).is_ok()
    }
}

fn successors(code: &[Code], pc: usize) -> Vec<usize> {
    match code[pc] {
        Code::Do(_) | Code::Enter { .. } => vec![pc + 1],
        Code::Branch { otherwise, .. } => vec![pc + 1, otherwise],
        Code::Jump { to, .. } => vec![to],
        Code::Element { start, end, .. } => vec![start, end],
        Code::Return => vec![code.len() - 1],
    }
}

/// Claim: every path from the branch stays in the region until it gets to its end. For the frontier holds all that
/// the region leads to, and the search stops when that is one place.
fn region(code: &[Code], branch: usize) -> BranchRegion {
    let mut inside = BTreeSet::from([branch]);
    let mut frontier = BTreeSet::from_iter(successors(code, branch));
    while frontier.len() > 1
        && let Some(pc) = frontier.pop_first()
    {
        inside.insert(pc);
        frontier.extend(successors(code, pc).into_iter().filter(|next| !inside.contains(next)));
    }
    let end = frontier.pop_first().unwrap_or(code.len() - 1);
    BranchRegion {
        end,
        instructions: inside.into_iter().collect(),
        synchronises: false,
        touches_shared: false,
        has_masks: false,
        assigned: Vec::new(),
    }
}

/// The roots that an instruction sets, and the values that they get if those are values of the model.
fn moves<'k>(code: &'k Code) -> (&'k [Value], &'k [Value]) {
    match code {
        Code::Do(instruction) if !matches!(instruction.action, Action::Compute(..)) => (&instruction.results, &[]),
        Code::Jump { receivers, values, .. } => (receivers, values),
        Code::Enter { repeat, .. } => (&repeat.parameters, &repeat.initial),
        Code::Element { index, .. } => (std::slice::from_ref(index), &[]),
        Code::Do(_) | Code::Branch { .. } | Code::Return => (&[], &[]),
    }
}

/// Lanes wait for each other at it.
fn is_masked(action: &Action) -> bool {
    matches!(action, Action::Collective(Collective { lanes: Some(_), .. }))
}

struct PlanSlicer<'a, 'k> {
    program: &'a Program<'k>,
    analysis: &'a Analysis,
    plan: SlicePlan<'k>,
    needed: Vec<bool>,
    has_grown: bool,
}

impl<'k> SlicePlan<'k> {
    pub fn of(program: &Program<'k>, analysis: &Analysis) -> Self {
        let code = &program.code;
        let values = program.kernel.values.len();
        let splits = |pc: usize| matches!(code[pc], Code::Branch { .. } | Code::Element { is_first: true, .. });
        let mut plan = Self {
            definitions: vec![None; values],
            is_invariant: vec![false; values],
            next: vec![code.len() - 1; code.len()],
            slots: vec![None; values],
            roots: Vec::new(),
            synchronising_loops: Vec::new(),
            matters: vec![false; code.len()],
            regions: (0..code.len()).map(|pc| splits(pc).then(|| region(code, pc))).collect(),
        };
        let mut is_in_each = false;
        for step in code {
            match step {
                Code::Do(Instruction { action: Action::Compute(op, operands), results, .. }) => {
                    plan.definitions[results[0].index()] = Some(Computed { op, operands, is_in_each });
                    plan.is_invariant[results[0].index()] = operands.iter().all(|it| plan.is_invariant[it.index()]);
                }
                Code::Element { is_first, .. } => is_in_each = *is_first,
                _ => {}
            }
        }
        let mut slicer = PlanSlicer { program, analysis, plan, needed: vec![false; values], has_grown: true };
        while std::mem::take(&mut slicer.has_grown) {
            (0..code.len()).rev().for_each(|pc| slicer.visit(pc));
        }
        slicer.finish()
    }
}

impl<'k> PlanSlicer<'_, 'k> {
    fn need(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.has_grown |= !std::mem::replace(&mut self.needed[value.index()], true);
        }
    }

    fn sets_needed(&self, pc: usize) -> bool {
        moves(&self.program.code[pc]).0.iter().any(|root| self.needed[root.index()])
    }

    fn is_shared(&self, access: &Access) -> bool {
        self.analysis.points_to.at(access.pointer).may_be_in(&self.program.kernel.interface, Space::Shared)
    }

    fn synchronises(&self, pc: usize) -> bool {
        let Code::Do(instruction) = self.program.code[pc] else { return false };
        match &instruction.action {
            Action::Barrier(_) | Action::Mbarrier(..) | Action::Commit(_) | Action::Wait(_) => true,
            Action::Unsupported(_) => true,
            Action::Transfer(transfer) => transfer.completion != Completion::Now,
            Action::Collective(it) => matches!(it.kind, CollectiveKind::Shuffle(_)) && self.sets_needed(pc),
            _ => false,
        }
    }

    fn visit(&mut self, pc: usize) {
        let program = self.program;
        let matters = match &program.code[pc] {
            Code::Do(Instruction { action: Action::Compute(_, operands), results, .. }) => {
                let is_needed = self.needed[results[0].index()];
                return self.need(operands.iter().copied().filter(|_| is_needed));
            }
            Code::Do(Instruction { action, .. }) => {
                let shared = action.accesses().into_iter().map(|it| it.0).filter(|it| self.is_shared(it));
                let places: Vec<_> = shared.flat_map(|it| it.mask.into_iter().chain([it.pointer])).collect();
                let matters = is_masked(action) || !places.is_empty() || self.synchronises(pc) || self.sets_needed(pc);
                match action {
                    _ if !matters => {}
                    Action::Transfer(transfer) => {
                        self.need(transfer.to.iter().chain(&transfer.from).map(|side| side.length));
                        self.need(transfer.object_access().map(|object| object.access.pointer));
                    }
                    Action::Collective(collective) if !self.sets_needed(pc) => self.need(collective.lanes),
                    Action::Load(access) if self.sets_needed(pc) => self.need([access.pointer]),
                    Action::Load(_) | Action::Store(..) | Action::Update(..) => {}
                    _ => self.need(action.operands()),
                }
                self.need(places);
                matters
            }
            Code::Branch { condition: test, .. } | Code::Element { count: test, is_first: true, .. } => {
                let inside = self.plan.regions[pc].iter().flat_map(|region| &region.instructions);
                let matters = inside.into_iter().any(|inner| self.plan.matters[*inner] || self.sets_needed(*inner));
                self.need(matters.then_some(*test));
                self.need(moves(&program.code[pc]).0.iter().copied().filter(|_| matters));
                matters
            }
            step => {
                let (receivers, values) = moves(step);
                for (receiver, value) in receivers.iter().zip(values) {
                    self.need(self.needed[receiver.index()].then_some(*value));
                }
                false
            }
        };
        self.has_grown |= matters && !self.plan.matters[pc];
        self.plan.matters[pc] |= matters;
    }

    fn finish(mut self) -> SlicePlan<'k> {
        let code = &self.program.code;
        let loops: Vec<_> = (0..code.len()).filter_map(|pc| self.program.body_of_loop(pc)).collect();
        for (pc, step) in code.iter().enumerate() {
            let start = if let Code::Jump { to, .. } = step { *to } else { pc + 1 };
            let end = loops.iter().filter(|body| body.contains(&start)).map(|body| body.end).min();
            for root in moves(step).0.iter().filter(|root| self.needed[root.index()]) {
                self.plan.slots[root.index()].get_or_insert_with(|| {
                    self.plan.roots.push(Root {
                        bits: self.program.kernel.type_of(*root).bits(),
                        live: start..end.unwrap_or(code.len()),
                    });
                    self.plan.roots.len() - 1
                });
            }
        }
        let mut regions = std::mem::take(&mut self.plan.regions);
        for region in regions.iter_mut().flatten() {
            region.synchronises = region.instructions.iter().any(|pc| self.synchronises(*pc));
            region.touches_shared = region.instructions.iter().any(|pc| match code[*pc] {
                Code::Do(instruction) => instruction.action.accesses().iter().any(|(access, _)| self.is_shared(access)),
                _ => false,
            });
            region.has_masks =
                region.instructions.iter().any(|pc| matches!(code[*pc], Code::Do(it) if is_masked(&it.action)));
            let roots = region.instructions.iter().flat_map(|pc| moves(&code[*pc]).0);
            let slots = roots.filter_map(|root| self.plan.slots[root.index()]);
            region.assigned = slots.filter(|slot| self.plan.roots[*slot].live.contains(&region.end)).collect();
        }
        // Sides that are taken both ways must be seen to get to the end of their region.
        let ends: BTreeSet<_> = regions.iter().flatten().map(|region| region.end).collect();
        for pc in (1..code.len()).rev() {
            let is_idle = matches!(code[pc], Code::Do(_)) && !self.plan.matters[pc] && !ends.contains(&pc);
            self.plan.next[pc - 1] = if is_idle { self.plan.next[pc] } else { pc };
        }
        let synchronising = loops.iter().filter(|&body| body.clone().any(|pc| self.synchronises(pc)));
        SlicePlan { regions, synchronising_loops: synchronising.map(|body| body.start).collect(), ..self.plan }
    }
}
