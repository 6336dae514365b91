//! The types that each action takes and gives. Later stages rely on them without checking.

use crate::ir::*;

pub fn is_well_typed(action: &Action, results: &[Type], type_of: &dyn Fn(Value) -> Type) -> bool {
    let is = |value: Value, ty: Type| type_of(value) == ty;
    let is_integer = |value: Value| type_of(value) != Type::Pointer;
    let access = |access: &Access| {
        is(access.pointer, Type::Pointer)
            && access.mask.is_none_or(|mask| is(mask, Type::BOOL))
            && access.alignment.is_none_or(|bytes| is(bytes, Type::I32))
            && access.texel.iter().flatten().all(|&coordinate| is(coordinate, Type::I32))
    };
    let fits = match action {
        Action::Compute(op, operands) => {
            let operands: Vec<_> = operands.iter().map(|&value| type_of(value)).collect();
            matches!(results, &[result] if computes(op, &operands, result))
        }
        Action::Load(from) => access(from) && !results.is_empty(),
        Action::Store(to, values) => access(to) && !values.is_empty(),
        Action::Update(to, update, operands) => {
            let count = match update {
                Update::CompareExchange => 2,
                Update::Other => operands.len(),
                _ => 1,
            };
            let uniform = matches!(results, &[result] if operands.iter().all(|&value| is(value, result)));
            access(to) && to.atomic.is_some() && operands.len() == count && uniform
        }
        Action::Transfer(transfer) => {
            transfer.to.iter().chain(&transfer.from).all(|span| access(&span.access) && is(span.length, Type::I64))
                && transfer.fill.is_none_or(|fill| is(fill, Type::I8))
                && !matches!(transfer.completion, Completion::Mbarrier(address) if is_integer(address))
        }
        Action::Barrier(barrier) => match barrier.members {
            Members::All => true,
            Members::Lanes(mask) => barrier.scope == Scope::Warp && is_integer(mask),
            Members::Named { id, count } => is(id, Type::I32) && count.is_none_or(|count| is(count, Type::I32)),
        },
        Action::Mbarrier(address, _) => is(*address, Type::Pointer),
        Action::Collective(collective) => {
            let operand = type_of(collective.operand);
            matches!(collective.scope, Scope::Warp | Scope::Block)
                && collective.lanes.is_none_or(is_integer)
                && match collective.kind {
                    CollectiveKind::Ballot => operand == Type::BOOL && matches!(results, [Type::Int(_)]),
                    CollectiveKind::Shuffle(source) => is(source, Type::I32) && results == [operand],
                    CollectiveKind::ScanBefore(_, start) => is(start, operand) && results == [operand],
                    _ => results == [operand],
                }
        }
        Action::Size(_, bytes) => is(*bytes, Type::I64),
        Action::Assume(condition) | Action::Assert(condition) => is(*condition, Type::BOOL),
        Action::Watch(_) => false,
        Action::Commit(_) | Action::Wait(_) | Action::Fence(..) | Action::Each { .. } | Action::Unsupported(_) => true,
    };
    fits && results.iter().all(|ty| (1..=64).contains(&ty.bits()))
}

fn computes(op: &Op, operands: &[Type], result: Type) -> bool {
    use Type::{Int, Pointer};
    match (op, operands, result) {
        (Op::Constant(_) | Op::Unknown(_) | Op::Any | Op::Unset | Op::Token, [], _) | (Op::Opaque(_), ..) => true,
        (Op::Parameter(_), [], Int(_)) | (Op::Builtin(_), [], Type::I32) => true,
        (Op::Buffer(_), [], Pointer) | (Op::SizeOf(_), [], Type::I64) => true,
        (Op::Binary(..), &[a, b], Int(_)) | (Op::Select, &[Type::BOOL, a, b], _) => a == result && b == result,
        (Op::Compare(_), [a, b], Type::BOOL) => a == b,
        (Op::Unary(_), &[a], Int(_)) | (Op::Freeze, &[a], _) | (Op::PoisonUnless, &[a, Type::BOOL], _) => a == result,
        (Op::Cast(Cast::Extend(_), _), &[Int(from)], Int(to)) => from < to,
        (Op::Cast(Cast::Truncate, _), &[Int(from)], Int(to)) => from > to,
        (Op::Offset, [Pointer, Type::I64], Pointer) | (Op::InBlock, [Pointer, Type::I32], Pointer) => true,
        (Op::ToInteger, [Pointer], Type::I64) | (Op::ToPointer, [Type::I64], Pointer) => true,
        (Op::Float(_), _, Int(_)) => !operands.is_empty() && !operands.contains(&Pointer),
        _ => false,
    }
}
