//! Comparisons and selections.

use super::bits::CONNECTIVES;
use crate::flow::Builder;
use crate::front::ptx::syntax::{Instruction, Kind, Scalar};
use crate::front::ptx::translator::Translator;
use crate::ir::Comparison::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
use crate::ir::*;

/// `setp p[|q], a, b[, c]` sets a predicate and its opposite. `set` gives all ones, or 1.0, for true.
pub fn compare<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let scalar = instruction.scalar()?;
    let (compared, other) = sources.split_at_checked(2)?;
    let [a, b] = translator.read_each(compared, scalar)?;
    let holds = relate(translator.builder, instruction.words().nth(1)?, scalar, a, b)?;
    let mut outcomes = vec![holds];
    if destination.items().len() == 2 {
        outcomes.push(translator.builder.not(holds));
    }
    if let Some(how) = instruction.choose(CONNECTIVES) {
        let [other] = translator.read_each(other, Scalar::PREDICATE)?;
        outcomes.iter_mut().for_each(|outcome| *outcome = translator.builder.binary(how, *outcome, other));
    }
    if instruction.stem() == "set" {
        let result = instruction.types().next().filter(|result| result.kind != Kind::Packed)?;
        let yes = if result.kind == Kind::Float { FloatOp::encode(1.0, result.bits)? } else { u64::MAX };
        let [yes, no] = [yes, 0].map(|bits| translator.builder.constant(result.ty(), bits));
        outcomes[0] = translator.builder.select(outcomes[0], yes, no);
    }
    translator.write_lanes(destination, &outcomes, Sign::Unsigned)
}

fn relate(builder: &mut Builder, relation: &str, scalar: Scalar, a: Value, b: Value) -> Option<Value> {
    if scalar.kind == Kind::Float {
        let name = match relation {
            "num" => "ord".to_owned(),
            "nan" => "uno".to_owned(),
            _ => relation.strip_suffix('u').map_or(format!("o{relation}"), |ordered| format!("u{ordered}")),
        };
        return Some(builder.compute(Op::Float(FloatOp::Compare(FloatCompare::named(&name)?)), &[a, b], Type::BOOL));
    }
    let how = match (relation, scalar.sign()?) {
        ("eq", _) => Equal,
        ("ne", _) => NotEqual,
        ("lt", sign) => Less(sign),
        ("le", sign) => LessEqual(sign),
        ("gt", sign) => Greater(sign),
        ("ge", sign) => GreaterEqual(sign),
        ("lo", _) => Less(Sign::Unsigned),
        ("ls", _) => LessEqual(Sign::Unsigned),
        ("hi", _) => Greater(Sign::Unsigned),
        ("hs", _) => GreaterEqual(Sign::Unsigned),
        _ => return None,
    };
    Some(builder.compare(how, a, b))
}

/// `selp` picks by a predicate, and `slct` by whether a number is at least 0.
pub fn select<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, choices @ .., selector] = instruction.exactly::<4>()?;
    let [if_true, if_false] = translator.read_each(choices, instruction.types().next()?)?;
    let condition = if instruction.stem() == "selp" {
        translator.read(selector, Scalar::PREDICATE)?
    } else {
        let scalar = instruction.scalar()?;
        let number = translator.read(selector, scalar)?;
        let zero = translator.builder.constant(scalar.ty(), 0);
        relate(translator.builder, "ge", scalar, number, zero)?
    };
    let chosen = translator.builder.select(condition, if_true, if_false);
    translator.write(destination, chosen)
}
