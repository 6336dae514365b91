//! Makes a random graph: any jumps, with variables and stack slots as an unoptimised compiler would use them.

use fastrand::Rng;

use crate::flow::{Builder, Graph, Variable};
use crate::ir::*;

const SLOT_BYTES: u64 = 16;

struct Generator {
    builder: Builder,
    random: Rng,
    out: Value,
    variables: Vec<Variable>,
    flag: Variable,
    slots: [Value; 2],
    /// How often an access to a slot is at an offset that varies.
    varying_reads: f32,
    varying_writes: f32,
}

pub fn graph(seed: u64) -> Graph {
    let mut builder = Builder::new(Interface::default());
    let mut random = Rng::with_seed(seed);
    let kind = ParameterKind::Buffer(builder.add_buffer(Buffer::new("out", Space::Global)));
    let out = builder.add_parameter(Parameter { name: "out".into(), position: None, kind, is_unsigned: false });
    let variables = [Some("i"), Some("i"), Some("for"), None].map(|name| builder.variable(Type::I32, name)).into();
    let flag = builder.variable(Type::BOOL, None);
    let slots = ["s", ""].map(|it| builder.stack_slot(it, SLOT_BYTES));
    let [varying_reads, varying_writes] = [0.3, 0.1].map(|rate| if random.bool() { rate } else { 0.0 });
    let mut generator = Generator { builder, random, out, variables, flag, slots, varying_reads, varying_writes };
    generator.initialise();
    generator.blocks();
    generator.builder.finish()
}

impl Generator {
    fn initialise(&mut self) {
        let thread = self.builder.builtin(Builtin::ThreadId(Axis::X));
        for variable in self.variables.clone() {
            let value = self.builder.binary_constant(BinaryOp::Mul, thread, self.random.u64(..4));
            self.builder.set(variable, value);
        }
        let truth = self.builder.constant(Type::BOOL, 1);
        self.builder.set(self.flag, truth);
        for (slot, offset) in itertools::iproduct!(self.slots, (0..SLOT_BYTES).step_by(4)) {
            let value = self.builder.binary_constant(BinaryOp::Add, thread, offset);
            let pointer = self.builder.offset_constant(slot, offset);
            self.builder.store(pointer, value);
        }
    }

    fn blocks(&mut self) {
        let blocks: Vec<_> = (0..self.random.usize(2..14)).map(|_| self.builder.block()).collect();
        self.builder.jump(blocks[0]);
        for (index, &block) in blocks.iter().enumerate() {
            self.builder.switch_to(block);
            (0..self.random.usize(..4)).for_each(|_| self.statement());
            if index + 1 == blocks.len() {
                self.variables.clone().into_iter().for_each(|variable| self.reveal(variable));
                continue;
            }
            let near = blocks[self.random.usize(index + 1..blocks.len().min(index + 3))];
            let first = if self.random.u8(..4) == 0 { 0 } else { index + 1 };
            let far = blocks[self.random.usize(first..blocks.len())];
            match self.random.u8(..8) {
                0 | 1 => self.builder.jump(near),
                kind => {
                    let condition = if kind < 4 { self.builder.get(self.flag) } else { self.condition(2) };
                    if self.random.bool() {
                        self.builder.branch(condition, near, far)
                    } else {
                        self.builder.branch(condition, far, near)
                    }
                }
            }
        }
    }

    fn reveal(&mut self, variable: Variable) {
        let value = self.builder.get(variable);
        self.builder.store(self.out, value);
    }

    fn statement(&mut self) {
        let value = self.value(3);
        match self.random.u8(..12) {
            0..=4 => self.builder.set(self.variables[self.random.usize(..self.variables.len())], value),
            5 | 6 => {
                let depth = self.random.u32(..2);
                let condition = self.condition(depth);
                self.builder.set(self.flag, condition);
            }
            7 => self.builder.effect(Action::Barrier(Barrier::whole(Scope::Block, Spaces::ALL))),
            8 => {
                let (pointer, ty) = self.place(self.varying_writes);
                let value = self.builder.convert(value, Sign::Signed, ty);
                self.builder.store(pointer, value);
            }
            9 if self.random.bool() => {
                let length = self.builder.constant(Type::I64, self.random.u64(..=8));
                let [from, to] = self.slots.map(|slot| {
                    let pointer = self.builder.offset_constant(slot, self.random.u64(..=8));
                    Some(CopySide { access: Access::plain(pointer), length })
                });
                let transfer =
                    Transfer { to, from, fill: None, completion: Completion::Now, is_proxied: false, swizzle: None };
                self.builder.effect(Action::Transfer(Box::new(transfer)));
            }
            _ => {
                let index = self.value(1);
                let pointer = self.builder.offset(self.out, index, 4);
                self.builder.store(pointer, value);
            }
        }
    }

    /// Somewhere inside a slot, and a type that fits there.
    fn place(&mut self, varying: f32) -> (Value, Type) {
        let ty = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64][self.random.usize(..5)];
        let mut slot = self.slots[self.random.usize(..2)];
        if self.random.u8(..16) == 0 {
            let condition = self.condition(1);
            slot = self.builder.select(condition, slot, self.slots[0]);
        }
        if self.random.f32() >= varying {
            return (self.builder.offset_constant(slot, self.random.u64(..=SLOT_BYTES - ty.bytes())), ty);
        }
        let index = self.value(0);
        let index = self.builder.binary_constant(BinaryOp::And, index, 7);
        (self.builder.offset(slot, index, 1), ty)
    }

    fn sign(&mut self) -> Sign {
        if self.random.bool() { Sign::Signed } else { Sign::Unsigned }
    }

    fn condition(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.builder.constant(Type::BOOL, self.random.u64(..2)) };
        let a = self.value(depth);
        let b = self.value(depth);
        let sign = self.sign();
        let how = [Comparison::Equal, Comparison::Less(sign), Comparison::LessEqual(sign)][self.random.usize(..3)];
        let holds = self.builder.compare(if self.random.bool() { how } else { how.negated() }, a, b);
        match self.random.u8(..6) {
            0 => self.builder.not(holds),
            1 => {
                let sides = [self.condition(depth), self.condition(depth)];
                self.builder.select(holds, sides[0], sides[1])
            }
            _ => holds,
        }
    }

    fn value(&mut self, depth: u32) -> Value {
        use BinaryOp::*;
        let sign = self.sign();
        match self.random.u8(..if depth == 0 { 3 } else { 12 }) {
            0 => self.builder.constant(Type::I32, [0, 1, 2, 5, u64::MAX, 1 << 31][self.random.usize(..6)]),
            1 | 2 => self.builder.get(self.variables[self.random.usize(..self.variables.len())]),
            3 => {
                let (pointer, ty) = self.place(self.varying_reads);
                let loaded = self.builder.load(pointer, ty);
                self.builder.convert(loaded, sign, Type::I32)
            }
            4 => {
                let index = self.value(depth - 1);
                let pointer = self.builder.offset(self.out, index, 4);
                self.builder.load(pointer, Type::I32)
            }
            5 => {
                let condition = self.condition(depth);
                let a = self.value(depth - 1);
                let b = self.value(depth - 1);
                self.builder.select(condition, a, b)
            }
            6 => {
                let condition = self.condition(depth);
                self.builder.convert(condition, sign, Type::I32)
            }
            7 => {
                let op = [ShiftLeft, ShiftRight(sign), Div(sign), Rem(sign)][self.random.usize(..4)];
                let a = self.value(depth - 1);
                self.builder.binary_constant(op, a, self.random.u64(1..17))
            }
            _ => {
                let op = [Add, Add, Sub, Mul, And, Or, Xor, Min(sign), MulHigh(sign)][self.random.usize(..9)];
                let a = self.value(depth - 1);
                let b = self.value(depth - 1);
                self.builder.binary(op, a, b)
            }
        }
    }
}
