//! Computes the shadow and the wide twin of a result from those of its operands.

use itertools::Itertools;
use smallvec::smallvec;

use super::{Instrumenter, may_be_undefined};
use crate::analysis::Routes;
use crate::ir::*;

impl Instrumenter<'_> {
    pub(super) fn compute_shadow(
        &mut self,
        routes: &Routes,
        op: &Op,
        operands: &Values,
        result: Value,
    ) -> Option<Value> {
        let carriers = routes.carriers(op, operands, result);
        let is_narrow = routes.is_narrow_offset(result) && !routes.is_leaf(result);
        let flips = operands.iter().any(|operand| routes.constant(*operand) == Some(-1));
        match op {
            _ if self.flaw == Flaw::Unwritten && op.is_unwritten() => {
                Some(self.emit(Op::Constant(0), Values::new(), Type::BOOL))
            }
            _ if carriers.is_empty() => None,
            Op::Cast(Cast::Extend(sign), _) if self.flaw == Flaw::Wrapped && self.suspects.contains(&operands[0]) => {
                let shadow = self.judge(operands[0], *sign);
                self.originate(shadow)
            }
            // Poison may be frozen to any value, which its twin would not follow.
            Op::Freeze if is_narrow => self.judge(operands[0], routes.sign_of(result)),
            // The solver is better at the range of each operand than at that of their bits combined.
            Op::Binary(how @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), _)
                if is_narrow && !(flips && *how == BinaryOp::Xor) =>
            {
                let is_mask = |it: &&Value| *how == BinaryOp::And && routes.constant(**it).is_some();
                let judged = carriers.iter().filter(|it| !is_mask(it));
                let verdicts = judged.map(|operand| self.judge(*operand, routes.sign_of(result))).collect_vec();
                self.all(verdicts)
            }
            _ => {
                if is_narrow {
                    self.compute_twin(op, operands, carriers, result);
                }
                self.pass_on(op, operands, carriers, result)
            }
        }
    }

    fn compute_twin(&mut self, op: &Op, operands: &Values, carriers: &[Value], result: Value) {
        let twin = match (op, &operands[..]) {
            (Op::Binary(BinaryOp::ShiftLeft, _), &[value, by]) => {
                let by = self.emit(Op::Cast(Cast::Extend(Sign::Unsigned), Flags::NONE), smallvec![by], Type::I64);
                self.emit(Op::Binary(BinaryOp::ShiftLeft, Flags::NONE), smallvec![self.twins[&value], by], Type::I64)
            }
            (Op::Select, &[test, a, b]) => {
                self.emit(Op::Select, smallvec![test, self.twins[&a], self.twins[&b]], Type::I64)
            }
            (Op::PoisonUnless, _) => self.twins[&operands[0]],
            _ => {
                let op = if let Op::Binary(how, _) = op { Op::Binary(*how, Flags::NONE) } else { op.clone() };
                self.emit(op, carriers.iter().map(|operand| self.twins[operand]).collect(), Type::I64)
            }
        };
        self.twins.insert(result, twin);
    }

    /// The shadow of a result: those of its carriers, and that the operation is defined.
    fn pass_on(&mut self, op: &Op, operands: &Values, carriers: &[Value], result: Value) -> Option<Value> {
        let mut shadows = carriers.iter().map(|operand| self.shadows.get(operand).copied()).collect_vec();
        if let (Op::Select, &[.., a, b]) = (op, &shadows[..])
            && a != b
        {
            // A shadow is never poison.
            let test = self.emit(Op::Freeze, smallvec![operands[0]], Type::BOOL);
            let sides = [a, b].map(|side| self.or_true(side));
            shadows.truncate(shadows.len() - 2);
            shadows.push(Some(self.emit(Op::Select, smallvec![test, sides[0], sides[1]], Type::BOOL)));
        }
        if let Op::Binary(how @ (BinaryOp::And | BinaryOp::Or), _) = op
            && self.flaw.is_garbage()
            && self.kernel.type_of(result) == Type::BOOL
            && shadows.iter().any(Option::is_some)
        {
            return Some(self.short_circuit(*how, operands, &shadows));
        }
        if self.flaw == Flaw::Undefined && may_be_undefined(op) {
            let probe = Probe::IsDefined(Box::new(op.clone()), self.kernel.type_of(result).bits());
            let is_defined = self.emit(Op::Probe(probe), operands.clone(), Type::BOOL);
            shadows.push(self.originate(Some(is_defined)));
        }
        self.all(shadows)
    }

    /// The shadow of a conjunction or a disjunction: both operands are sound, or one is and settles it.
    fn short_circuit(&mut self, how: BinaryOp, operands: &[Value], shadows: &[Option<Value>]) -> Value {
        let both = self.all(shadows.iter().copied());
        let both = self.or_true(both);
        operands.iter().zip(shadows).fold(both, |is_sound, (operand, shadow)| {
            let decisive = self.emit(Op::Constant((how == BinaryOp::Or).into()), Values::new(), Type::BOOL);
            let value = self.emit(Op::Freeze, smallvec![*operand], Type::BOOL);
            let settles = self.emit(Op::Compare(Comparison::Equal), smallvec![value, decisive], Type::BOOL);
            let settles = self.all([Some(settles), *shadow]).unwrap_or(settles);
            self.emit(Op::Binary(BinaryOp::Or, Flags::NONE), smallvec![is_sound, settles], Type::BOOL)
        })
    }

    pub(super) fn shuffle_shadow(&mut self, collective: &Collective) -> Option<Value> {
        let Collective { kind: CollectiveKind::Shuffle(index), scope, lanes, operand } = *collective else {
            return None;
        };
        if self.is_at_origin {
            self.watch(Watch::Source { scope, index, lanes });
            return None;
        }
        let operand = self.or_true(self.shadows.get(&operand).copied());
        let shuffled = self.new_value(Type::BOOL);
        let action = Action::Watch(Watch::Relay(Collective { operand, ..*collective }));
        self.code.push(Instruction::new(smallvec![shuffled], action, self.location.clone()));
        Some(shuffled)
    }

    /// Gives a narrow offset itself, widened, as its twin.
    pub(super) fn widen(&mut self, value: Value) {
        if let Some(routes) = self.routes.filter(|routes| routes.is_narrow_offset(value)) {
            let widening = Op::Cast(Cast::Extend(routes.sign_of(value)), Flags::NONE);
            let twin = self.emit(widening, smallvec![value], Type::I64);
            self.twins.insert(value, twin);
        }
    }

    /// The value's shadow, and for a narrow offset that it equals its twin when it is read with this sign.
    pub(super) fn judge(&mut self, value: Value, sign: Sign) -> Option<Value> {
        let probe = Op::Probe(Probe::Fits(sign, self.kernel.type_of(value).bits()));
        let fits = self.twins.get(&value).copied().map(|twin| self.emit(probe, smallvec![twin], Type::BOOL));
        self.all([self.shadows.get(&value).copied(), fits])
    }
}
