//! Flattens the model's tree, so that a thread is a program counter and can be stopped anywhere.

use rustc_hash::FxHashMap;

use super::polls::{Poll, polls};
use crate::analysis::{Overlaps, Routes};
use crate::ir::{Action, Flaw, Instruction, Label, Site, Value};
use crate::model::{Kernel, Loop, Statement, walk};

pub struct Program<'k> {
    pub kernel: &'k Kernel,
    pub code: Vec<Code<'k>>,
    /// By the place of each test that begins one.
    polls: FxHashMap<usize, Poll>,
    /// Those of wrapped offsets.
    pub(super) offsets: Routes<'k>,
}

pub enum Code<'k> {
    Do(&'k Instruction),
    /// Goes to `otherwise` if the condition is false. If that is unknown it takes `bypass`, or the thread stops.
    Branch {
        condition: Value,
        otherwise: usize,
        bypass: Option<Bypass<'k>>,
        at: &'k crate::ir::Location,
    },
    /// Leaves all but `depth` loops. One that goes backward starts an iteration.
    Jump {
        to: usize,
        depth: usize,
        receivers: &'k [Value],
        values: &'k [Value],
    },
    /// The loop's body follows, up to `end`.
    Enter {
        repeat: &'k Loop,
        end: usize,
    },
    /// Sets the index to 0, or to its next value; and leaves for `end` when there is none.
    Element {
        index: Value,
        count: Value,
        is_first: bool,
        start: usize,
        end: usize,
        at: &'k crate::ir::Location,
    },
    Return,
}

/// The way out of a block that does nothing but compute values.
#[derive(Clone, Copy)]
pub struct Bypass<'k> {
    pub label: Label,
    pub to: usize,
    pub depth: usize,
    pub results: &'k [Value],
}

#[derive(Clone, Copy)]
struct JumpTarget<'k> {
    /// Of a loop. A block's end is not known until it has been written.
    start: Option<usize>,
    depth: usize,
    receivers: &'k [Value],
}

#[derive(Default)]
struct Flattener<'k> {
    code: Vec<Code<'k>>,
    targets: FxHashMap<Label, JumpTarget<'k>>,
    /// The jumps and bypasses that wait for each block's end.
    forward: FxHashMap<Label, Vec<usize>>,
    bypass: Option<Bypass<'k>>,
    depth: usize,
}

impl<'k> Program<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let mut writer = Flattener::default();
        writer.body(&kernel.body);
        writer.code.push(Code::Return);
        Self {
            kernel,
            polls: polls(kernel, &writer.code),
            code: writer.code,
            offsets: Routes::of(kernel, Flaw::Wrapped, &Overlaps::default()),
        }
    }

    pub fn loop_at(&self, start: usize) -> Option<&'k Loop> {
        if let Code::Enter { repeat, .. } = self.code.get(start)? { Some(repeat) } else { None }
    }

    /// The starts of the loops that hold a site, outermost first.
    pub fn loops_around(&self, site: Site) -> Vec<usize> {
        let pc = self.code.iter().position(|code| matches!(code, Code::Do(it) if it.sites.contains(site))).unwrap_or(0);
        (0..pc).filter(|start| self.body_of_loop(*start).is_some_and(|body| body.contains(&pc))).collect()
    }

    pub fn body_of_loop(&self, start: usize) -> Option<std::ops::Range<usize>> {
        self.loop_at(start).map(|_| start + 1..self.end_of_loop(start))
    }

    pub fn poll_at(&self, pc: usize) -> Option<&Poll> {
        self.polls.get(&pc)
    }

    /// Whether the loop does nothing but wait for a barrier object.
    pub fn only_polls(&self, start: usize) -> bool {
        self.body_of_loop(start)
            .is_some_and(|body| body.clone().any(|pc| self.poll_at(pc).is_some_and(|it| !body.contains(&it.exit))))
    }

    pub(super) fn end_of_loop(&self, start: usize) -> usize {
        let Code::Enter { end, .. } = self.code[start] else { unreachable!("only a loop is gone back to") };
        end
    }
}

impl<'k> Flattener<'k> {
    fn body(&mut self, body: &'k [Statement]) {
        for statement in body {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { condition, then, otherwise, location, .. } => {
                    let test = self.code.len();
                    self.code.push(Code::Return);
                    self.body(then);
                    let skip = self.code.len();
                    self.code.push(Code::Return);
                    self.body(otherwise);
                    self.code[test] =
                        Code::Branch { condition: *condition, otherwise: skip + 1, bypass: self.bypass, at: location };
                    self.code[skip] =
                        Code::Jump { to: self.code.len(), depth: self.depth, receivers: &[], values: &[] };
                    if let Some(bypass) = self.bypass {
                        self.forward.entry(bypass.label).or_default().push(test);
                    }
                }
                Statement::Block { label, results, body } => self.block(*label, results, body),
                Statement::Loop(repeat) => {
                    let start = self.code.len();
                    self.code.push(Code::Return);
                    self.depth += 1;
                    self.targets.insert(
                        repeat.label,
                        JumpTarget { start: Some(self.code.len()), depth: self.depth, receivers: &repeat.parameters },
                    );
                    self.body(&repeat.body);
                    self.depth -= 1;
                    self.code[start] = Code::Enter { repeat, end: self.code.len() };
                }
                Statement::Break(label, values) | Statement::Continue(label, values) => {
                    let JumpTarget { start, depth, receivers } = self.targets[label];
                    self.forward.entry(*label).or_default().push(self.code.len());
                    self.code.push(Code::Jump { to: start.unwrap_or(0), depth, receivers, values });
                }
                Statement::Return => self.code.push(Code::Return),
            }
        }
    }

    fn block(&mut self, label: Label, results: &'k [Value], body: &'k [Statement]) {
        let outer = self.bypass;
        if outer.is_none() && only_computes(label, body) {
            self.bypass = Some(Bypass { label, to: 0, depth: self.depth, results });
        }
        self.targets.insert(label, JumpTarget { start: None, depth: self.depth, receivers: results });
        self.body(body);
        self.bypass = outer;
        let end = self.code.len();
        for jump in self.forward.remove(&label).unwrap_or_default() {
            if let Code::Jump { to, .. } | Code::Branch { bypass: Some(Bypass { to, .. }), .. } = &mut self.code[jump] {
                *to = end;
            }
        }
    }

    fn instruction(&mut self, instruction: &'k Instruction) {
        if let Action::Each { index, count, body } = &instruction.action {
            let first = self.code.len();
            self.code.push(Code::Return);
            body.iter().for_each(|inner| self.instruction(inner));
            let index = *index;
            let count = *count;
            let at = &instruction.location;
            let start = first + 1;
            let end = self.code.len() + 1;
            self.code[first] = Code::Element { index, count, is_first: true, start, end, at };
            self.code.push(Code::Element { index, count, is_first: false, start, end, at });
        } else {
            self.code.push(Code::Do(instruction));
        }
    }
}

/// Whether the block has no effect and no other way out.
fn only_computes(label: Label, body: &[Statement]) -> bool {
    let is_effect =
        |statement: &Statement| matches!(statement, Statement::Do(it) if !matches!(it.action, Action::Compute(..)));
    if body.iter().any(is_effect) {
        return false;
    }
    let mut inner = vec![label];
    let mut is_pure = true;
    walk(body, &mut |statement| match statement {
        Statement::Block { label, .. } | Statement::Loop(Loop { label, .. }) => inner.push(*label),
        Statement::Break(label, _) | Statement::Continue(label, _) => is_pure = is_pure && inner.contains(label),
        _ => is_pure &= !is_effect(statement) && *statement != Statement::Return,
    });
    is_pure
}
