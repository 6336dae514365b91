//! Drops the loops on which no launch depends, such as those that fill or check arrays, so that replay need not run them.
//!
//! Claim: the result allows all that the model does. A loop that is dropped becomes a free choice among its ways out,
//! with any values.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::buffer_of;
use super::inputs::{Dependences, define};
use crate::analysis::PointsTo;
use crate::ir::*;
use crate::model::{Body, Branch, Kernel, Loop, Statement, edit_bodies, walk, walk_instructions};

struct LoopDropper {
    values: Vec<ValueInfo>,
    /// What the launches, allocations and local tables are computed from.
    needed: FxHashSet<Value>,
    /// What those are compared with. A witness that chose it could pass a check which no run passes.
    limits: FxHashSet<Value>,
    /// The stores that a loop may have and still be dropped.
    allocations: FxHashSet<Site>,
    branches: usize,
    /// A name that is not declared may be a constant, which no witness can choose.
    has_all_declared: bool,
}

pub fn without_idle_loops(mut model: Kernel) -> Kernel {
    let points_to = PointsTo::of(&model);
    let log = buffer_of(&model, HostLog::Allocations);
    let mut stored = Vec::new();
    let mut allocations = FxHashSet::default();
    walk_instructions(&model.body, &mut |instruction| {
        if let Action::Store(access, values) = &instruction.action {
            stored.extend(values);
            let is_allocation = log.is_some_and(|log| points_to.at(access.pointer).names(log));
            allocations.extend(is_allocation.then(|| instruction.sites[SiteRole::Main]));
        }
    });
    let mut branches = 0;
    walk(&model.body, &mut |statement| branches += usize::from(matches!(statement, Statement::If { .. })));
    let dependences = Dependences::of(&model, |_| true);
    let needed = dependences.sources(stored);
    let limits = dependences.sources(compared_with(&model, &needed));
    let has_all_declared = buffer_of(&model, HostLog::Undeclared).is_none();
    let mut slicer = LoopDropper {
        values: std::mem::take(&mut model.values),
        needed,
        limits,
        allocations,
        branches,
        has_all_declared,
    };
    edit_bodies(&mut model.body, &mut |body| slicer.drop_from(body));
    Kernel { values: slicer.values, ..model }
}

/// The operands of each comparison of a number that depends on one of these.
fn compared_with(model: &Kernel, needed: &FxHashSet<Value>) -> Vec<Value> {
    let mut dependent = FxHashSet::default();
    let mut compared = Vec::new();
    walk_instructions(&model.body, &mut |Instruction { action, results, .. }| {
        let Action::Compute(op, operands) = action else { return };
        let depends = operands.iter().any(|it| dependent.contains(it));
        let is_input = matches!(op, Op::Any | Op::Parameter(_)) && needed.contains(&results[0]);
        match op {
            Op::Compare(_) if depends => compared.extend(operands),
            _ if (depends || is_input) && model.type_of(results[0]) != Type::Pointer => {
                _ = dependent.insert(results[0])
            }
            _ => {}
        }
    });
    compared
}

impl LoopDropper {
    fn drop_from(&mut self, body: &mut Body) {
        for mut statement in std::mem::take(body) {
            match &mut statement {
                Statement::Loop(repeat) if self.is_idle(repeat) => {
                    body.extend(self.choice_of_exits(repeat));
                    continue;
                }
                // A witness may choose what only decides whether the host goes on.
                Statement::Do(Instruction { action: Action::Compute(op @ Op::Unknown(_), _), results, .. })
                    if self.has_all_declared
                        && !self.needed.contains(&results[0])
                        && !self.limits.contains(&results[0]) =>
                {
                    *op = Op::Any;
                }
                _ => {}
            }
            body.push(statement);
        }
    }

    /// A loop without inputs is kept if it makes any difference, since a free choice would be one that it cannot make.
    fn is_idle(&self, repeat: &Loop) -> bool {
        let mut matters = repeat.parameters.iter().any(|it| self.needed.contains(it));
        let mut has_inputs = false;
        walk_instructions(&repeat.body, &mut |Instruction { action, results, sites, .. }| {
            matters |= matches!(action, Action::Unsupported(_) | Action::Transfer(_))
                || matches!(action, Action::Store(..)) && !self.allocations.contains(&sites[SiteRole::Main])
                || results.iter().any(|it| self.needed.contains(it));
            has_inputs |= matches!(action, Action::Compute(Op::Any | Op::Unset | Op::Unknown(_), _));
        });
        let exits = exits(repeat);
        let passed = || exits.iter().flat_map(|exit| passed_by(exit));
        let is_plain = exits.len() == 1 && passed().next().is_none();
        !matters && !passed().any(|it| self.needed.contains(it)) && (has_inputs || is_plain)
    }

    fn choice_of_exits(&mut self, repeat: &Loop) -> Body {
        let mut body = Body::new();
        let mut exits = exits(repeat).into_iter().filter(|exit| **exit != Statement::Return).peekable();
        while let Some(mut exit) = exits.next().cloned() {
            if let Statement::Break(_, values) | Statement::Continue(_, values) = &mut exit {
                values.iter_mut().for_each(|it| *it = self.input(self.values[it.index()].ty, repeat, &mut body));
            }
            if exits.peek().is_none() {
                body.push(exit);
                return body;
            }
            let condition = self.input(Type::BOOL, repeat, &mut body);
            let id = Branch::new(self.branches);
            let location = repeat.location.clone();
            body.push(Statement::If { id, condition, then: vec![exit], otherwise: Body::new(), location });
            self.branches += 1;
        }
        vec![Statement::Return]
    }

    fn input(&mut self, ty: Type, repeat: &Loop, body: &mut Body) -> Value {
        self.values.push(ValueInfo { ty, name: None, origin: None });
        let value = Value::new(self.values.len() - 1);
        body.push(Statement::Do(define(value, Op::Any, &repeat.location)));
        value
    }
}

/// The different jumps that leave a loop.
fn exits(repeat: &Loop) -> Vec<&Statement> {
    let mut inner = vec![repeat.label];
    let mut exits = Vec::new();
    walk(&repeat.body, &mut |statement| match statement {
        Statement::Block { label, .. } | Statement::Loop(Loop { label, .. }) => inner.push(*label),
        Statement::Break(label, _) | Statement::Continue(label, _) if inner.contains(label) => {}
        Statement::Break(..) | Statement::Continue(..) | Statement::Return if !exits.iter().contains(&statement) => {
            exits.push(statement);
        }
        _ => {}
    });
    exits
}

fn passed_by(jump: &Statement) -> &[Value] {
    if let Statement::Break(_, values) | Statement::Continue(_, values) = jump { values } else { &[] }
}
