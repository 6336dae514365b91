//! Decides which values get a `let`, and which are written where they are used.
//!
//! A load moves to its use only past other loads and pure operations, and never into one side of a select.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::model::{Kernel, Statement, walk_instructions};

/// Deeper expressions stop being easy to read.
const MAX_DEPTH: u32 = 6;

pub struct ModelLayout<'a> {
    kernel: &'a Kernel,
    definitions: Vec<Option<&'a Instruction>>,
    uses: Vec<UseCounts>,
    inlined: Vec<bool>,
    /// The source line of each line of text, once something on it has one.
    lines: Vec<Option<&'a Location>>,
    /// Counts the effects and branches passed, walking backward.
    effects: usize,
    bodies: usize,
}

#[derive(Clone, Copy)]
enum UseCounts {
    None,
    Once(Use),
    Many,
}

#[derive(Clone, Copy)]
struct Use {
    body: usize,
    effects: usize,
    line: usize,
    depth: u32,
    in_select: bool,
    /// A jump passes it to a variable, which has its name.
    is_passed: bool,
}

/// The `index` of `buffer[index]`.
#[derive(Clone, Copy)]
pub enum Index {
    Constant(i32),
    Value(Value),
}

impl<'a> ModelLayout<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let count = kernel.values.len();
        let mut definitions = vec![None; count];

        walk_instructions(&kernel.body, &mut |instruction| {
            instruction.results.iter().for_each(|result| definitions[result.index()] = Some(instruction));
        });
        let uses = vec![UseCounts::None; count];
        let inlined = vec![false; count];
        let mut layout = Self { kernel, definitions, uses, inlined, lines: Vec::new(), effects: 0, bodies: 0 };
        layout.nested(&kernel.body);
        layout
    }

    /// Whether it has no line of its own.
    pub fn is_hidden(&self, instruction: &Instruction) -> bool {
        matches!(instruction.results[..], [result] if self.inlined[result.index()])
    }

    pub fn inlined(&self, value: Value) -> Option<&'a Instruction> {
        self.definitions[value.index()].filter(|_| self.inlined[value.index()])
    }

    pub fn computed(&self, value: Value) -> Option<(&'a Op, &'a [Value])> {
        match &self.definitions[value.index()]?.action {
            Action::Compute(op, operands) => Some((op, operands)),
            _ => None,
        }
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Constant(bits), _) = self.computed(value)? { Some(*bits) } else { None }
    }

    /// Whether the text for a value holds no load and names none of `names`.
    pub fn is_pure_without(&self, value: Value, names: &FxHashSet<Value>) -> bool {
        match (self.element(value), self.inlined(value).map(|it| &it.action)) {
            (Some((_, Index::Value(index))), _) => self.is_pure_without(index, names),
            (_, None) => !names.contains(&value),
            (_, Some(Action::Compute(_, operands))) => operands.iter().all(|&it| self.is_pure_without(it, names)),
            _ => false,
        }
    }

    /// Reads a pointer as `&buffer[index]`, which is written out at each use.
    pub fn element(&self, pointer: Value) -> Option<(BufferId, Index)> {
        let (base, bytes) = match self.computed(pointer)? {
            (Op::Buffer(buffer), _) => return Some((*buffer, Index::Constant(0))),
            (Op::Offset, &[base, bytes]) => (base, bytes),
            _ => return None,
        };
        let (&Op::Buffer(buffer), _) = self.computed(base)? else { return None };
        let stride = i64::try_from(self.kernel.interface.buffer(buffer).element_bytes()).ok()?;
        let (index, flags) = match self.computed(bytes) {
            Some((&Op::Constant(bytes), _)) => {
                let index = i32::try_from(bytes as i64 / stride).ok().filter(|_| bytes as i64 % stride == 0)?;
                return Some((buffer, Index::Constant(index)));
            }
            _ if stride == 1 => (bytes, Flags::NONE),
            Some((&Op::Binary(BinaryOp::Mul, flags), &[index, by])) if self.constant(by) == Some(stride as u64) => {
                (index, flags)
            }
            _ => return None,
        };
        // A product of two 32-bit numbers cannot overflow, so its `nsw` says nothing.
        let is_small = |narrow: Value| self.kernel.type_of(narrow).bits() <= 32 && stride < 1 << 31 && !flags.nuw;
        match self.computed(index) {
            Some((&Op::Cast(Cast::Extend(sign), promise), &[narrow])) if is_small(narrow) => {
                let is_implied = sign == Sign::Signed && promise == Flags::NONE;
                Some((buffer, Index::Value(if is_implied { narrow } else { index })))
            }
            _ => (flags == Flags::NONE).then_some((buffer, Index::Value(index))),
        }
    }

    fn nested(&mut self, statements: &'a [Statement]) {
        self.bodies += 1;
        self.statements(statements, self.bodies);
    }

    fn statements(&mut self, statements: &'a [Statement], body: usize) {
        for statement in statements.iter().rev() {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction, body),
                Statement::If { condition, then, otherwise, location, .. } => {
                    self.nested(otherwise);
                    self.nested(then);
                    let root = self.effect(body, Some(location));
                    self.record(*condition, root);
                }
                Statement::Block { body: inner, .. } => {
                    self.effects += 1;
                    self.statements(inner, body);
                }
                Statement::Loop(repeat) => {
                    self.nested(&repeat.body);
                    let root = Use { is_passed: true, ..self.effect(body, Some(&repeat.location)) };
                    repeat.initial.iter().for_each(|&value| self.record(value, root));
                }
                Statement::Break(_, values) | Statement::Continue(_, values) => {
                    let root = Use { is_passed: true, ..self.effect(body, None) };
                    values.iter().for_each(|&value| self.record(value, root));
                }
                Statement::Return => self.effects += 1,
            }
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction, body: usize) {
        let location = Some(&instruction.location);
        match (&instruction.action, &instruction.results[..]) {
            (Action::Compute(op, _), &[result])
                if op.is_leaf() || matches!(self.uses[result.index()], UseCounts::None) =>
            {
                self.inlined[result.index()] = true;
            }
            (Action::Compute(op, operands), &[result]) => {
                let mut at = self.place(result, body, None);
                at.in_select |= *op == Op::Select;
                operands.iter().for_each(|&operand| self.record(operand, at));
            }
            (Action::Load(access), &[result]) if *access == Access::plain(access.pointer) => {
                let at = self.place(result, body, location);
                self.record(access.pointer, at);
            }
            (Action::Each { count, body: inner, .. }, _) => {
                self.bodies += 1;
                let inner_body = self.bodies;
                inner.iter().rev().for_each(|inner| self.instruction(inner, inner_body));
                let root = self.effect(body, location);
                self.record(*count, root);
            }
            (action, _) => {
                let root = self.effect(body, location);
                action.operands().into_iter().for_each(|operand| self.record(operand, root));
            }
        }
    }

    /// Inlines a pure value, or one `loaded_at` a place, if it can. Returns where its operands are used.
    fn place(&mut self, value: Value, body: usize, loaded_at: Option<&'a Location>) -> Use {
        let UseCounts::Once(at) = self.uses[value.index()] else { return self.root(body, loaded_at) };
        let can_move = loaded_at.is_none_or(|load| {
            let same_line = self.lines[at.line].is_none_or(|line| (line.line, &line.file) == (load.line, &load.file));
            same_line && at.effects == self.effects && !at.in_select
        });
        let wants_name = self.kernel.values[value.index()].name.is_some() && !at.is_passed;
        if !can_move || wants_name || at.body != body || at.depth == MAX_DEPTH {
            return self.root(body, loaded_at);
        }
        self.inlined[value.index()] = true;
        self.lines[at.line] = self.lines[at.line].or(loaded_at);
        Use { depth: at.depth + 1, is_passed: false, ..at }
    }

    fn effect(&mut self, body: usize, location: Option<&'a Location>) -> Use {
        self.effects += 1;
        self.root(body, location)
    }

    fn root(&mut self, body: usize, location: Option<&'a Location>) -> Use {
        self.lines.push(location);
        Use { body, effects: self.effects, line: self.lines.len() - 1, depth: 0, in_select: false, is_passed: false }
    }

    fn record(&mut self, value: Value, at: Use) {
        match self.element(value) {
            Some((_, Index::Value(index))) => self.record(index, Use { is_passed: false, ..at }),
            Some((_, Index::Constant(_))) => {}
            None => {
                let uses = &mut self.uses[value.index()];
                *uses = if matches!(uses, UseCounts::None) { UseCounts::Once(at) } else { UseCounts::Many };
            }
        }
    }
}
