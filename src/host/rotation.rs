//! Gives a closed form to pointers that a loop passes round, as double buffering does.
//!
//! Claim: if each iteration hands `p[i + 1]` to `p[i]`, round a cycle, then `p[i]` holds the first value of
//! `p[i + phase]`, where the phase counts iterations modulo the length of the cycle.

use itertools::Itertools;
use smallvec::smallvec;

use crate::ir::*;
use crate::model::{Body, Kernel, Loop, Statement, edit_bodies, walk};

const LONGEST_CYCLE: usize = 4;

pub fn with_phases(mut model: Kernel) -> Kernel {
    let mut phaser = Phaser { values: &mut model.values, code: Body::new(), at: model.interface.location.clone() };
    let zero = phaser.emit(Op::Constant(0), Values::new(), Type::I64);
    model.body.splice(0..0, phaser.code.drain(..));
    visit(&mut model.body, &mut |statement| {
        if let Statement::Loop(repeat) = statement {
            while let Some(cycle) = pointer_cycle(repeat, phaser.values) {
                phaser.replace(repeat, &cycle, zero);
            }
        }
    });
    model
}

fn visit(body: &mut Body, change: &mut impl FnMut(&mut Statement)) {
    edit_bodies(body, &mut |body| body.iter_mut().for_each(&mut *change));
}

/// The positions of some parameters, each of which receives the next.
fn pointer_cycle(repeat: &Loop, values: &[ValueInfo]) -> Option<Vec<usize>> {
    let mut sent = Vec::new();
    walk(&repeat.body, &mut |statement| match statement {
        Statement::Continue(label, values) if *label == repeat.label => sent.push(values),
        _ => {}
    });
    let source = |position: &usize| {
        let received = sent.iter().map(|values| values[*position]).all_equal_value().ok()?;
        repeat.parameters.iter().position(|parameter| *parameter == received)
    };
    let pointers = repeat.parameters.iter().positions(|parameter| values[parameter.index()].ty == Type::Pointer);
    pointers.into_iter().find_map(|first| {
        let chain = std::iter::successors(Some(first), source).take(LONGEST_CYCLE + 1).collect_vec();
        let length = 1 + chain[1..].iter().position(|position| *position == first)?;
        Some(chain[..length].to_vec()).filter(|_| length > 1)
    })
}

struct Phaser<'a> {
    values: &'a mut Vec<ValueInfo>,
    /// For the start of the loop's body.
    code: Body,
    at: Location,
}

impl Phaser<'_> {
    /// Each pointer of the cycle gives its place among the parameters to a counter.
    fn replace(&mut self, repeat: &mut Loop, cycle: &[usize], zero: Value) {
        let firsts = cycle.iter().map(|position| std::mem::replace(&mut repeat.initial[*position], zero)).collect_vec();
        let pointers = cycle.iter().map(|position| repeat.parameters[*position]).collect_vec();
        cycle.iter().for_each(|position| repeat.parameters[*position] = self.value(Type::I64));
        let count = repeat.parameters[cycle[0]];
        let length = self.emit(Op::Constant(cycle.len() as u64), Values::new(), Type::I64);
        let phase =
            self.emit(Op::Binary(BinaryOp::Rem(Sign::Unsigned), Flags::NONE), smallvec![count, length], Type::I64);
        for (index, pointer) in pointers.into_iter().enumerate() {
            let chosen = (1..cycle.len()).fold(firsts[index], |otherwise, turn| {
                let turn_number = self.emit(Op::Constant(turn as u64), Values::new(), Type::I64);
                let is_turn = self.emit(Op::Compare(Comparison::Equal), smallvec![phase, turn_number], Type::BOOL);
                self.emit(
                    Op::Select,
                    smallvec![is_turn, firsts[(index + turn) % cycle.len()], otherwise],
                    Type::Pointer,
                )
            });
            self.define(pointer, Op::Freeze, smallvec![chosen]);
        }
        let one = self.emit(Op::Constant(1), Values::new(), Type::I64);
        let next = self.emit(Op::Binary(BinaryOp::Add, Flags::NONE), smallvec![count, one], Type::I64);
        let label = repeat.label;
        visit(&mut repeat.body, &mut |statement| match statement {
            Statement::Continue(target, values) if *target == label => cycle.iter().for_each(|it| values[*it] = next),
            _ => {}
        });
        repeat.body.splice(0..0, self.code.drain(..));
    }

    fn value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, name: None, origin: None });
        Value::new(self.values.len() - 1)
    }

    fn emit(&mut self, op: Op, operands: Values, ty: Type) -> Value {
        let result = self.value(ty);
        self.define(result, op, operands);
        result
    }

    fn define(&mut self, result: Value, op: Op, operands: Values) {
        self.code.push(Statement::Do(Instruction::new(
            smallvec![result],
            Action::Compute(op, operands),
            self.at.clone(),
        )));
    }
}
