//! Translates expressions. Nothing is converted silently but a bare number, an index and a count of bytes.

use itertools::Itertools;
use smallvec::smallvec;

use super::Parsed;
use super::control::{Outcome, Use, count_matches};
use super::syntax::{Expression, Kind, Magnitude, Name, Number};
use super::translate::{Binding, Translator};
use crate::ir::words::{self, Infix};
use crate::ir::*;
use crate::text::Fault;

impl Number {
    /// Its bits in an integer of this width, which may be read as signed or as unsigned.
    pub fn encode(self, width: u32, at: usize) -> Parsed<u64> {
        let bits = match self.value {
            Magnitude::Integer(value) => {
                (-1 << (width - 1)..1 << width).contains(&value).then_some(value as u64 & mask(width))
            }
            Magnitude::Float(value) => FloatOp::encode(value, width),
        };
        bits.ok_or_else(|| Fault::new(at, format!("this number does not fit in {width} bits")))
    }
}

impl<'a> Translator<'a> {
    pub fn typed(&mut self, expression: &'a Expression, ty: Type) -> Parsed<Value> {
        let value = self.value(expression, Some(ty))?;
        self.expect(expression.at, value, ty)
    }

    /// `hint` is the type that a bare number is to have.
    pub fn value(&mut self, expression: &'a Expression, hint: Option<Type>) -> Parsed<Value> {
        let values = self.values(expression, hint.as_slice())?;
        count_matches(expression.at, 1, values.len()).map(|()| values[0])
    }

    pub fn values(&mut self, expression: &'a Expression, hints: &[Type]) -> Parsed<Values> {
        if let Kind::Tuple(parts) = &*expression.kind {
            return parts.iter().enumerate().map(|(index, part)| self.value(part, hints.get(index).copied())).collect();
        }
        let outcome = self.outcome(expression, Use::Kept(hints.first().copied()))?;
        outcome.ok_or_else(|| Fault::new(expression.at, "this never ends, so it has no value"))
    }

    pub fn outcome(&mut self, expression: &'a Expression, usage: Use) -> Parsed<Outcome> {
        let at = expression.at;
        let hint = if let Use::Kept(hint) = usage { hint } else { None };
        let value = match &*expression.kind {
            Kind::If(condition, then, otherwise) => {
                return self.conditional(at, condition, [Some(then), otherwise.as_ref()], usage);
            }
            Kind::Block(label, body) => return self.block(at, label, body, usage),
            Kind::Loop(repeat) => return self.repeat(at, repeat, usage),
            Kind::Tuple(_) => return self.values(expression, hint.as_slice()).map(Some),
            Kind::Call(call) => return self.call(at, call).map(Some),
            Kind::Text(_) => return Err(Fault::new(at, "a string is no value")),
            Kind::Number(number) => self.number(at, *number, hint)?,
            Kind::Bool(holds) => self.builder.constant(Type::BOOL, (*holds).into()),
            Kind::Null => self.builder.constant(Type::Pointer, 0),
            Kind::Name(name) => match self.look_up(name)? {
                Binding::Value(value) => value,
                Binding::Variable(variable, _) => self.builder.get(variable),
                Binding::Buffer(buffer) => self.builder.buffer(buffer),
            },
            Kind::Builtin(name) => self.builtin(at, name)?,
            Kind::Address(name, index) => self.address(name, index)?,
            Kind::Element(name, index) => {
                let pointer = self.address(name, index)?;
                let ty = self.element_type(name)?;
                self.emit(at, Action::Load(Access::plain(pointer)), &[ty])?[0]
            }
            Kind::Not(inner) => self.with_constant(at, BinaryOp::Xor, u64::MAX, inner, hint)?,
            Kind::Negate(inner) => self.with_constant(at, BinaryOp::Sub, 0, inner, hint)?,
            Kind::Infix(operator, flags, a, b) => self.infix(at, *operator, *flags, [a, b], hint)?,
            Kind::Select(condition, a, b) => self.select(at, condition, [a, b], hint)?,
        };
        Ok(Some(smallvec![value]))
    }

    fn number(&mut self, at: usize, number: Number, hint: Option<Type>) -> Parsed<Value> {
        let hinted = hint.filter(|&ty| ty != Type::Pointer && ty != Type::BOOL).map(Type::bits);
        let width = number.bits.or(hinted).unwrap_or(if number.encode(32, at).is_ok() { 32 } else { 64 });
        Ok(self.builder.constant(Type::Int(width), number.encode(width, at)?))
    }

    fn builtin(&mut self, at: usize, name: &str) -> Parsed<Value> {
        let unknown = || Fault::new(at, format!("`{name}` is no builtin")).suggest(name, words::builtins());
        Ok(self.builder.builtin(words::builtins().find(|it| it.to_string() == name).ok_or_else(unknown)?))
    }

    pub fn address(&mut self, name: &Name, index: &'a Expression) -> Parsed<Value> {
        let buffer = self.buffer(name)?;
        let stride = self.builder.interface().buffer(buffer).element_bytes();
        let base = self.builder.buffer(buffer);
        let index = self.wide_integer(index, Type::I32)?;
        Ok(self.builder.offset(base, index, stride))
    }

    pub fn element_type(&mut self, name: &Name) -> Parsed<Type> {
        let buffer = self.buffer(name)?;
        words::element_type(self.builder.interface().buffer(buffer)).ok_or_else(|| {
            Fault::new(name.at, format!("an element of `{}` is wider than any value", name.key))
                .with_help("split it, as in `load.i32x4(&buffer[index])`")
        })
    }

    /// Gives `constant op operand`.
    fn with_constant(
        &mut self,
        at: usize,
        op: BinaryOp,
        constant: u64,
        operand: &'a Expression,
        hint: Option<Type>,
    ) -> Parsed<Value> {
        let operand = self.integer(operand, hint)?;
        let ty = self.builder.type_of(operand);
        let mut operands = [self.builder.constant(ty, constant), operand];
        if op == BinaryOp::Xor {
            operands.reverse();
        }
        self.compute(at, Op::Binary(op, Flags::NONE), &operands, ty)
    }

    /// An operand of an operator, where a float would be read as its bits and surprise its author.
    fn integer(&mut self, operand: &'a Expression, hint: Option<Type>) -> Parsed<Value> {
        if let Kind::Number(Number { value: Magnitude::Float(_), .. }) = *operand.kind {
            return Err(Fault::new(operand.at, "operators work on integers")
                .with_help("floats have functions, such as `fadd(a, b)` and `fcmp.olt(a, b)`"));
        }
        self.value(operand, hint)
    }

    /// Values of which the bare numbers take the type of the first that is not one.
    pub fn alike(&mut self, operands: &[&'a Expression], mut hint: Option<Type>) -> Parsed<Values> {
        let mut typed = Vec::new();
        for operand in operands {
            typed.push((!operand.is_untyped()).then(|| self.value(operand, hint)).transpose()?);
        }
        hint = typed.iter().flatten().next().map(|&value| self.builder.type_of(value)).or(hint);
        operands.iter().zip(typed).map(|(operand, value)| value.map_or_else(|| self.value(operand, hint), Ok)).collect()
    }

    fn infix(
        &mut self,
        at: usize,
        operator: Infix,
        flags: Flags,
        [a, b]: [&'a Expression; 2],
        hint: Option<Type>,
    ) -> Parsed<Value> {
        let hint = hint.filter(|_| matches!(operator, Infix::Binary(_)));
        if a.is_untyped() && !b.is_untyped() && !matches!(operator, Infix::Logical(_)) {
            let right = self.integer(b, hint)?;
            let left = self.integer(a, Some(self.builder.type_of(right)))?;
            return self.combine(at, operator, flags, left, (b.at, right));
        }
        let left = self.integer(a, hint)?;
        self.apply(at, operator, flags, left, b)
    }

    /// Applies an operator whose left operand is known.
    pub fn apply(&mut self, at: usize, operator: Infix, flags: Flags, a: Value, b: &'a Expression) -> Parsed<Value> {
        let ty = self.builder.type_of(a);
        match operator {
            Infix::Logical(decisive) => {
                let a = self.expect(at, a, Type::BOOL)?;
                let decided = self.builder.constant(Type::BOOL, decisive.into());
                self.choose(at, a, b.is_pure(), Some(Type::BOOL), |this, holds, _| match holds == decisive {
                    true => Ok(decided),
                    false => this.typed(b, Type::BOOL),
                })
            }
            Infix::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) if ty == Type::Pointer => {
                let mut bytes = self.wide_integer(b, Type::I64)?;
                if op == BinaryOp::Sub {
                    let zero = self.builder.constant(Type::I64, 0);
                    bytes = self.builder.binary(op, zero, bytes);
                }
                self.compute(at, Op::Offset, &[a, bytes], ty)
            }
            _ => {
                let right = self.integer(b, Some(ty))?;
                self.combine(at, operator, flags, a, (b.at, right))
            }
        }
    }

    fn combine(&mut self, at: usize, operator: Infix, flags: Flags, a: Value, b: (usize, Value)) -> Parsed<Value> {
        let ty = self.builder.type_of(a);
        let operands = [a, self.expect(b.0, b.1, ty)?];
        match operator {
            Infix::Binary(op) => self.compute(at, Op::Binary(op, flags), &operands, ty),
            Infix::Compare(how) => self.compute(at, Op::Compare(how), &operands, Type::BOOL),
            Infix::Logical(_) => unreachable!("`apply` deals with these, since the right side may not run"),
        }
    }

    fn select(
        &mut self,
        at: usize,
        condition: &'a Expression,
        sides: [&'a Expression; 2],
        hint: Option<Type>,
    ) -> Parsed<Value> {
        let condition = self.typed(condition, Type::BOOL)?;
        if !sides.iter().all(|side| side.is_pure()) {
            return self
                .choose(at, condition, false, hint, |this, holds, hint| this.value(sides[!holds as usize], hint));
        }
        let values = self.alike(&sides, hint)?;
        let ty = self.builder.type_of(values[0]);
        self.compute(at, Op::Select, &[condition, values[0], self.expect(sides[1].at, values[1], ty)?], ty)
    }

    /// A select if both sides may run, and otherwise a branch.
    fn choose(
        &mut self,
        at: usize,
        condition: Value,
        are_pure: bool,
        hint: Option<Type>,
        mut side: impl FnMut(&mut Self, bool, Option<Type>) -> Parsed<Value>,
    ) -> Parsed<Value> {
        if are_pure {
            let sides: Values = [true, false].into_iter().map(|holds| side(self, holds, hint)).try_collect()?;
            return Ok(self.builder.select(condition, sides[0], sides[1]));
        }
        let outcome = self.either(at, condition, Use::Kept(hint), |this, holds, usage| {
            let hint = if let Use::Kept(hint) = usage { hint } else { None };
            Ok((at, Some(smallvec![side(this, holds, hint)?])))
        })?;
        Ok(outcome.expect("both sides arrive")[0])
    }
}
