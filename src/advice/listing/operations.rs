//! The formula of one operation, given those of its operands.

use super::formula::{Formula, FormulaKind, PointerBase};
use super::idioms::Division;
use crate::ir::words::{self, Infix, word_for};
use crate::ir::*;
use crate::launch::SymbolicLaunch;

/// `None` for a value of which nothing is known. Each operand comes with its width in bits.
pub fn compute(
    op: &Op,
    operands: &[(Formula, u32)],
    ty: Type,
    interface: &Interface,
    launch: &SymbolicLaunch,
) -> Option<Formula> {
    let constant = |bits| match ty {
        Type::BOOL => Formula::truth(bits == 1),
        Type::Pointer if bits == 0 => Formula::word("null"),
        _ => Formula::number(sign_extend(bits, ty.bits())),
    };
    let known: Option<Vec<_>> =
        operands.iter().map(|(it, bits)| Some((it.constant()? as u64 & mask(*bits), *bits))).collect();
    if let Some(folded) = known.and_then(|known| evaluate(op, &known, ty.bits())) {
        return Some(constant(folded.bits));
    }
    let call = |name: &str| Formula::call(name, operands.iter().map(|(operand, _)| operand.clone()));
    Some(match (op, operands) {
        (Op::Parameter(id), _) => Formula::word(&interface.parameter(*id).name),
        (Op::Builtin(builtin), _) => {
            let fixed = launch.builtin(*builtin).constant();
            fixed.map_or_else(|| Formula::word(builtin), |value| Formula::number(value as i64))
        }
        (Op::Buffer(id), _) => {
            let buffer = interface.buffer(*id);
            let unit = Some(buffer.element_bytes());
            FormulaKind::Base(PointerBase { start: Formula::word(&buffer.name), unit, buffer: Some(*id) }).into()
        }
        (Op::SizeOf(id), _) => Formula::call("sizeof", [Formula::word(&interface.buffer(*id).name)]),
        (Op::Binary(op, flags), [(a, bits), (b, _)]) => binary(*op, *flags, a, b, *bits),
        (Op::Compare(how), [(a, bits), (b, _)]) => compare(*how, a, b, *bits),
        (Op::Cast(cast, _), [(a, from)]) => converted(*cast, a, *from, ty.bits()),
        (Op::Select, [(test, _), (a, _), (b, _)]) => Formula::choice(test, a, b),
        (Op::Offset, [(pointer, _), (bytes, _)]) => pointer.plus(bytes),
        (Op::ToInteger | Op::ToPointer | Op::Freeze | Op::PoisonUnless, [(a, _), ..]) => a.clone(),
        (Op::Float(op), _) => float(*op, operands),
        (Op::Opaque(name), _) => call(name),
        (_, []) => return None,
        _ => call(word_for(words::FUNCTIONS, op)?),
    })
}

pub fn divide(Division { name, .. }: &Division, dividend: Formula, divisor: Formula) -> Formula {
    match *name {
        "/" | "%" => FormulaKind::Infix(dividend, name, divisor).into(),
        _ => Formula::call(name, [dividend, divisor]),
    }
}

pub fn collective(kind: CollectiveKind, operand: Formula, formula_of: impl Fn(Value) -> Formula) -> Formula {
    let combined = |stem: &str, how| {
        let name = match how {
            Combine::Integer(op) => word_for(words::BINARY, &words::with_sign(op, Sign::Signed)),
            Combine::Float(op) => word_for(words::FLOAT, &op),
        };
        format!("{stem}_{}", name.unwrap_or_default())
    };
    match kind {
        CollectiveKind::Shuffle(lane) => Formula::call("shuffle", [operand, formula_of(lane)]),
        CollectiveKind::First => Formula::call("first_lane", [operand]),
        CollectiveKind::Ballot => Formula::call("ballot", [operand]),
        CollectiveKind::Reduce(how) => Formula::call(combined("reduce", how), [operand]),
        CollectiveKind::Scan(how) => Formula::call(combined("scan", how), [operand]),
        CollectiveKind::ScanBefore(how, start) => {
            Formula::call(combined("scan_before", how), [operand, formula_of(start)])
        }
    }
}

fn binary(op: BinaryOp, flags: Flags, a: &Formula, b: &Formula, bits: u32) -> Formula {
    use BinaryOp::*;
    let both = [a.clone(), b.clone()];
    let sum = |factor| Formula::sum_in(bits, [(1, a.clone()), (factor, b.clone())]);
    match (op, b.constant()) {
        (And | Mul, _) if bits == 1 => Formula::all(both),
        (Or, _) if bits == 1 => Formula::any(both),
        (Xor, Some(1)) if bits == 1 => a.negated(),
        (Xor | Add | Sub, _) if bits == 1 => FormulaKind::Compare(a.clone(), Comparison::NotEqual, b.clone()).into(),
        (Add, _) => sum(1),
        (Or, _) if flags.exact || is_below_factor(a, b) => sum(1),
        (Sub, _) => sum(-1),
        (Mul, _) => a.times(b, bits),
        (Xor, Some(-1)) => Formula::number(-1).minus(a),
        (ShiftLeft, Some(power @ 0..31)) => a.times(&Formula::number(1 << power), bits),
        (Div(_), Some(1)) | (ShiftRight(_) | Or | Xor, Some(0)) => a.clone(),
        (And, Some(kept)) if let Some(scaled) = scaled_mask(a, kept) => scaled,
        _ => {
            let [a, b] =
                if op == words::with_sign(op, Sign::Signed) { both } else { both.map(|it| unsigned(it, bits)) };
            let op = words::with_sign(op, Sign::Signed);
            match words::INFIX.iter().find(|(_, known, _)| *known == Infix::Binary(op)) {
                Some((symbol, ..)) => FormulaKind::Infix(a, symbol, b).into(),
                None => Formula::call(word_for(words::BINARY, &op).unwrap_or_default(), [a, b]),
            }
        }
    }
}

/// Whether `b` is a constant that lies in bits which are 0 in `a`.
fn is_below_factor(a: &Formula, b: &Formula) -> bool {
    let zeros = a.content().trailing_zeros().min(62);
    b.constant().is_some_and(|low| (0..1 << zeros).contains(&low))
}

/// `(4*i) & 60` as `4*(i & 15)`.
fn scaled_mask(a: &Formula, kept: i64) -> Option<Formula> {
    let zeros = Some(a.content().trailing_zeros()).filter(|zeros| (1..31).contains(zeros))?;
    let masked = FormulaKind::Infix(a.divided(1 << zeros)?, "&", Formula::number(kept >> zeros));
    Some(Formula::from(masked).scaled(1 << zeros))
}

fn unsigned(operand: Formula, bits: u32) -> Formula {
    match operand.constant() {
        Some(negative @ ..0) => Formula::word(negative as u64 & mask(bits)),
        _ => operand,
    }
}

fn compare(how: Comparison, a: &Formula, b: &Formula, bits: u32) -> Formula {
    let Infix::Compare(signed) = Infix::Compare(how).with_sign(Sign::Signed) else { return Formula::truth(true) };
    // Optimisers test both ends of a range at once, by letting a difference wrap.
    let side = |side: &Formula| match side.linear() {
        _ if signed == how => side.clone(),
        (terms, ..0) if !terms.is_empty() => Formula::call(format!("u{bits}"), [side.clone()]),
        _ => unsigned(side.clone(), bits),
    };
    FormulaKind::Compare(side(a), signed, side(b)).into()
}

/// The source leaves widening unsaid, and so too the cut from 64 bits to 32.
fn converted(cast: Cast, a: &Formula, from: u32, to: u32) -> Formula {
    let is_block_size = Axis::ALL.iter().any(|axis| *a == Formula::word(Builtin::BlockSize(*axis)));
    match (cast, a.kind()) {
        (Cast::Truncate, _) if to == 1 => {
            let lowest = FormulaKind::Infix(a.clone(), "&", Formula::number(1));
            FormulaKind::Compare(lowest.into(), Comparison::NotEqual, Formula::number(0)).into()
        }
        (Cast::Truncate, _) if to < 32 && !(is_block_size && to >= 16) => Formula::call(format!("i{to}"), [a.clone()]),
        (Cast::Extend(Sign::Signed), _) if from == 1 => a.scaled(-1),
        (Cast::Extend(Sign::Unsigned), FormulaKind::Call(name, inner)) if *name == format!("i{from}") => {
            Formula::call(format!("u{from}"), inner.clone())
        }
        _ => a.clone(),
    }
}

fn float(op: FloatOp, operands: &[(Formula, u32)]) -> Formula {
    let literal = |(operand, bits): &(Formula, u32)| {
        let number = operand.constant().and_then(|it| FloatOp::decode(it as u64 & mask(*bits), *bits));
        match number.filter(|_| !matches!(op, FloatOp::FromInteger(_))) {
            Some(number) if *bits <= 32 => Formula::word(format!("{:?}", number as f32)),
            Some(number) => Formula::word(format!("{number:?}")),
            None => operand.clone(),
        }
    };
    let operands: Vec<_> = operands.iter().map(literal).collect();
    let infix = |symbol| match &operands[..] {
        [a, b] => FormulaKind::Infix(a.clone(), symbol, b.clone()).into(),
        _ => Formula::call(symbol, operands.clone()),
    };
    let ordered = |less, equal, greater| match (less, equal, greater) {
        (true, false, false) => infix("<"),
        (true, true, false) => infix("<="),
        (false, true, false) => infix("=="),
        (false, true, true) => infix(">="),
        (false, false, true) => infix(">"),
        (true, false, true) => Formula::call("islessgreater", operands.clone()),
        (true, true, true) => Formula::call("isunordered", operands.clone()).negated(),
        (false, false, false) => Formula::truth(false),
    };
    match op {
        FloatOp::Add => infix("+"),
        FloatOp::Sub => infix("-"),
        FloatOp::Mul => infix("*"),
        FloatOp::Div => infix("/"),
        FloatOp::Compare(FloatCompare { less, equal, greater, unordered: false }) => ordered(less, equal, greater),
        FloatOp::Compare(FloatCompare { less, equal, greater, .. }) => ordered(!less, !equal, !greater).negated(),
        FloatOp::FromInteger(_) | FloatOp::Resize => Formula::call("float", operands),
        FloatOp::ToInteger(_) => Formula::call("int", operands),
        _ => Formula::call(word_for(words::FLOAT, &op).unwrap_or_default(), operands),
    }
}
