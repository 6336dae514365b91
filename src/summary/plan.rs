//! What is worked out before the walk: which values matter, and what each block and loop does.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::distances::Distances;
use super::path::Fate;
use super::targets::{Pointers, Targets};
use super::{Launch, Options};
use crate::ir::{Action, BufferId, CollectiveKind, Completion, Instruction, Op, Space, Value};
use crate::model::{Kernel, Label, Numbering, Site, Statement, walk_instructions};

pub struct Plan {
    pub pointers: Pointers,
    pub escaped: Targets,
    pub distances: Distances,
    /// For each buffer, whether the kernel or the launch's facts may ask if its pointer is null.
    pub tested: Vec<bool>,
    /// The collectives that have a mask.
    pub masked: Vec<CollectiveKind>,
    /// Some access may be to the shared memory of another block.
    pub has_remote_accesses: bool,
    /// The values that reach an address or a test that matters.
    pub needed: Vec<bool>,
    /// What the needed values are loaded from.
    pub consulted: Targets,
    pub written: Vec<bool>,
    /// What asynchronous copies write, at times that no path tells.
    pub copied_into: Targets,
    regions: FxHashMap<Label, Region>,
    /// For each `if`, what becomes of the threads that take each side.
    fates: FxHashMap<*const Statement, [Fate; 2]>,
    pub numbering: Numbering,
    pub whole: Region,
}

/// What a part of the kernel does.
#[derive(Clone, Default)]
pub struct Region {
    pub writes: Targets,
    pub reads: Targets,
    pub has_effects: bool,
    pub has_barriers: bool,
    pub has_copies: bool,
    /// The outer blocks and loops that it jumps to. `None` is the kernel's end.
    exits: Vec<Option<Label>>,
}

impl Region {
    pub fn writing(writes: Targets) -> Self {
        Self { writes, ..Self::default() }
    }

    pub fn synchronising() -> Self {
        Self { has_barriers: true, ..Self::default() }
    }

    pub fn is_sealed(&self) -> bool {
        self.exits.is_empty()
    }

    fn extend(&mut self, other: &Region) {
        self.writes.extend(&other.writes);
        self.reads.extend(&other.reads);
        self.has_effects |= other.has_effects;
        self.has_barriers |= other.has_barriers;
        self.has_copies |= other.has_copies;
        other.exits.iter().for_each(|exit| self.add_exit(*exit));
    }

    fn add_exit(&mut self, exit: Option<Label>) {
        if !self.exits.contains(&exit) {
            self.exits.push(exit);
        }
    }

    pub fn add(&mut self, instruction: &Instruction, pointers: &Pointers) {
        for (access, writes) in instruction.action.accesses() {
            if writes { &mut self.writes } else { &mut self.reads }.extend(pointers.at(access.pointer));
        }
        self.has_effects |= !matches!(instruction.action, Action::Compute(..) | Action::Collective(_));
        match &instruction.action {
            Action::Barrier(_) => self.has_barriers = true,
            Action::Commit(_) | Action::Wait(_) => self.has_copies = true,
            Action::Transfer(transfer) => self.has_copies |= transfer.completion != Completion::Now,
            Action::Signal(address, _) => {
                self.writes.extend(pointers.at(*address));
            }
            Action::Each { body, .. } => body.iter().for_each(|inner| self.add(inner, pointers)),
            _ => {}
        }
    }
}

impl Plan {
    pub fn new(kernel: &Kernel, launch: &Launch, pointers: Pointers, options: Options) -> Self {
        let mut plan = Self {
            escaped: pointers.escaped(kernel),
            pointers,
            distances: Distances::of(kernel),
            tested: Vec::new(),
            masked: Vec::new(),
            has_remote_accesses: false,
            needed: vec![options.values; kernel.values.len()],
            consulted: Targets::default(),
            written: Vec::new(),
            copied_into: Targets::default(),
            regions: FxHashMap::default(),
            fates: FxHashMap::default(),
            numbering: Numbering::of(kernel),
            whole: Region::default(),
        };
        plan.whole = plan.survey(&kernel.body);
        let interface = &kernel.interface;
        let overlaps = |buffer: BufferId| launch.aliases(interface, buffer);
        let is_written = |buffer: BufferId| plan.whole.writes.includes(buffer);
        let aliases_written = interface.buffer_ids().any(|buffer| overlaps(buffer) && is_written(buffer));
        let is_constant = |buffer| {
            interface.buffer(buffer).space == Space::Constant
                && plan.whole.writes.anywhere
                && !interface.is_parameter(buffer)
        };
        plan.written =
            (interface.buffer_ids().map(|it| !is_constant(it) && (is_written(it) || aliases_written && overlaps(it))))
                .collect();

        let mut compared = Targets::default();
        let mut zeros = vec![false; kernel.values.len()];
        walk_instructions(&kernel.body, &mut |instruction| match (&instruction.action, instruction.results.first()) {
            (Action::Compute(Op::Constant(0), _), Some(result)) => zeros[result.index()] = true,
            (Action::Compute(Op::Compare(_), operands), _) => {
                operands.iter().for_each(|operand| _ = compared.extend(plan.pointers.at(*operand)));
            }
            (Action::Compute(Op::InBlock, _), _) => plan.has_remote_accesses = true,
            (Action::Collective(collective), _) => plan.masked.extend(collective.lanes.map(|_| collective.kind)),
            (Action::Transfer(transfer), _) if transfer.completion != Completion::Now => {
                if let Some(to) = &transfer.to {
                    plan.copied_into.extend(plan.pointers.at(to.access.pointer));
                }
            }
            _ => {}
        });
        let is_tested = |buffer| {
            let flag = interface.nullable_parameter(buffer).map(|id| &launch.parameters[id.index()]);
            flag.is_some_and(|flag| compared.names(buffer) || flag.is_true() || launch.facts.contains(flag))
        };
        plan.tested = interface.buffer_ids().map(is_tested).collect();
        plan.find_doomed(&kernel.body, false, &zeros, &mut Vec::new());
        plan.find_leaving(&kernel.body, true, &mut Vec::new());
        while plan.slice(&kernel.body, &mut FxHashMap::default()) {}
        plan
    }

    pub fn needs(&self, value: Value) -> bool {
        self.needed[value.index()]
    }

    pub fn region(&self, label: Label) -> &Region {
        &self.regions[&label]
    }

    pub fn fates(&self, statement: &Statement) -> [Fate; 2] {
        self.fates.get(&std::ptr::from_ref(statement)).copied().unwrap_or_default()
    }

    /// The first of the instruction's sites.
    pub fn site(&self, instruction: &Instruction) -> Site {
        self.numbering.sites(instruction).first()
    }

    /// Whether leaving the block out changes no needed value and no path.
    pub fn is_detour(&self, label: Label, results: &[Value]) -> bool {
        self.region(label).is_sealed() && !results.iter().any(|result| self.needs(*result))
    }

    fn survey(&mut self, body: &[Statement]) -> Region {
        let mut region = Region::default();
        for statement in body {
            match statement {
                Statement::Do(instruction) => region.add(instruction, &self.pointers),
                Statement::If { then, otherwise, .. } => {
                    [then, otherwise].iter().for_each(|side| region.extend(&self.survey(side)))
                }
                Statement::Block { label, body, .. } | Statement::Loop(crate::model::Loop { label, body, .. }) => {
                    let mut inner = self.survey(body);
                    inner.exits.retain(|exit| *exit != Some(*label));
                    region.extend(&inner);
                    self.regions.insert(*label, inner);
                }
                Statement::Break(label, _) | Statement::Continue(label, _) => region.add_exit(Some(*label)),
                Statement::Return => region.add_exit(None),
            }
        }
        region
    }

    /// Whether a thread that starts `body` traps before any barrier, given whether one that ends it does.
    fn find_doomed(&mut self, body: &[Statement], after: bool, zeros: &[bool], traps: &mut Vec<Label>) -> bool {
        body.iter().rev().fold(after, |after, statement| match statement {
            Statement::Do(instruction) => match instruction.action {
                Action::Assert(value) | Action::Assume(value) => after || zeros[value.index()],
                Action::Barrier(_) => false,
                _ => after,
            },
            Statement::If { then, otherwise, .. } => {
                let sides = [then, otherwise].map(|side| self.find_doomed(side, after, zeros, traps));
                self.fates.insert(statement, sides.map(|traps| if traps { Fate::Traps } else { Fate::Open }));
                sides == [true; 2]
            }
            Statement::Block { label, body, .. } => {
                traps.extend(after.then_some(*label));
                self.find_doomed(body, after, zeros, traps)
            }
            Statement::Loop(repeat) => self.find_doomed(&repeat.body, false, zeros, traps),
            Statement::Break(label, _) => traps.contains(label),
            Statement::Continue(..) | Statement::Return => false,
        })
    }

    /// Whether no barrier can follow the start of `body`, given whether none can follow its end, or a jump to `quiet`.
    ///
    /// A side of a branch leaves if it is such and the other is not.
    fn find_leaving(&mut self, body: &[Statement], after: bool, quiet: &mut Vec<Label>) -> bool {
        body.iter().rev().fold(after, |after, statement| match statement {
            Statement::Do(instruction) => after && !matches!(instruction.action, Action::Barrier(_)),
            Statement::If { then, otherwise, .. } => {
                let sides = [then, otherwise].map(|side| self.find_leaving(side, after, quiet));
                if let Ok(side) = sides.into_iter().positions(|is_quiet| is_quiet).exactly_one() {
                    let fate = &mut self.fates.entry(statement).or_default()[side];
                    *fate = Fate::Leaves.max(*fate);
                }
                sides == [true; 2]
            }
            Statement::Block { label, body, .. } => {
                quiet.extend(after.then_some(*label));
                self.find_leaving(body, after, quiet)
            }
            Statement::Loop(repeat) => {
                let region = self.region(repeat.label);
                let is_quiet = !region.has_barriers && region.exits.iter().flatten().all(|exit| quiet.contains(exit));
                quiet.extend(is_quiet.then_some(repeat.label));
                self.find_leaving(&repeat.body, false, quiet)
            }
            Statement::Break(label, _) | Statement::Continue(label, _) => quiet.contains(label),
            Statement::Return => true,
        })
    }

    fn need(&mut self, values: impl IntoIterator<Item = Value>) -> bool {
        values.into_iter().fold(false, |grew, value| !std::mem::replace(&mut self.needed[value.index()], true) | grew)
    }

    fn need_moves(&mut self, to: &[Value], from: &[Value]) -> bool {
        let needed: Vec<_> = to.iter().zip(from).filter(|(to, _)| self.needs(**to)).map(|(_, from)| *from).collect();
        self.need(needed)
    }

    /// One backward sweep. Says whether it found more that is needed.
    fn slice<'k>(&mut self, body: &'k [Statement], receivers: &mut FxHashMap<Label, &'k [Value]>) -> bool {
        body.iter().rev().fold(false, |grew, statement| {
            grew | match statement {
                Statement::Do(instruction) => self.slice_instruction(instruction),
                Statement::If { condition, then, otherwise, .. } => {
                    self.slice(otherwise, receivers) | self.slice(then, receivers) | self.need([*condition])
                }
                Statement::Block { label, results, .. }
                    if self.is_detour(*label, results) && !self.region(*label).has_effects =>
                {
                    false
                }
                Statement::Block { label, results, body } => {
                    receivers.insert(*label, results);
                    self.slice(body, receivers)
                }
                Statement::Loop(repeat) => {
                    receivers.insert(repeat.label, &repeat.parameters);
                    self.slice(&repeat.body, receivers) | self.need_moves(&repeat.parameters, &repeat.initial)
                }
                Statement::Break(label, values) | Statement::Continue(label, values) => {
                    self.need_moves(receivers[label], values)
                }
                Statement::Return => false,
            }
        })
    }

    fn slice_instruction(&mut self, instruction: &Instruction) -> bool {
        let is_needed = instruction.results.iter().any(|result| self.needs(*result));
        match &instruction.action {
            Action::Compute(_, operands) => is_needed && self.need(operands.iter().copied()),
            Action::Collective(_) if !is_needed => false,
            Action::Each { count, body, .. } => {
                body.iter().rev().fold(self.need([*count]), |grew, inner| self.slice_instruction(inner) | grew)
            }
            Action::Store(access, _) | Action::Update(access, ..)
                if !is_needed && !self.consulted.meets(self.pointers.at(access.pointer)) =>
            {
                self.need(Action::Load(access.clone()).operands())
            }
            Action::Load(access) | Action::Update(access, ..) if is_needed => {
                self.consulted.extend(self.pointers.at(access.pointer)) | self.need(instruction.action.operands())
            }
            action => self.need(action.operands()),
        }
    }
}
