//! Guesses which integer parameters are unsigned, where the input does not say. Only `overflow` reads the answer.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Graph;
use crate::ir::*;

/// A compiler extends `n - 1` by its sign if `n` has one. So a parameter counts as unsigned if something reads it that
/// way, give or take constants, and nothing reads it as signed.
pub fn infer_unsigned(graph: &mut Graph) {
    let mut computed = Vec::new();
    graph.visit_instructions(&mut |instruction| {
        if let Action::Compute(op, operands) = &instruction.action {
            computed.push((instruction.results[0], op.clone(), operands.clone()));
        }
    });
    let constants: FxHashSet<_> = computed.iter().filter(|it| matches!(it.1, Op::Constant(_))).map(|it| it.0).collect();
    let mut successors = FxHashMap::<Value, Vec<Value>>::default();
    let mut readings = FxHashSet::default();
    for edge in graph.blocks.iter().flat_map(|block| block.exit.edges()) {
        for (to, from) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
            successors.entry(*from).or_default().push(*to);
        }
    }
    for (result, op, operands) in &computed {
        match (op, &operands[..]) {
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub, _), [from, by]) if constants.contains(by) => {
                successors.entry(*from).or_default().push(*result);
            }
            _ => readings.extend(sign_read(op).into_iter().flat_map(|sign| operands.iter().map(move |it| (*it, sign)))),
        }
    }
    for (value, op, _) in &computed {
        let Op::Parameter(id) = op else { continue };
        let mut family = FxHashSet::default();
        let mut pending = vec![*value];
        while let Some(member) = pending.pop() {
            pending.extend(successors.get(&member).filter(|_| !family.contains(&member)).into_iter().flatten());
            family.insert(member);
        }
        let is_read_as = |sign| family.iter().any(|member| readings.contains(&(*member, sign)));
        let parameter = &mut graph.interface.parameters[id.index()];
        parameter.is_unsigned |=
            parameter.kind == ParameterKind::Integer(32) && is_read_as(Sign::Unsigned) && !is_read_as(Sign::Signed);
    }
}

fn sign_read(op: &Op) -> Option<Sign> {
    use Comparison::{Greater, GreaterEqual, Less, LessEqual};
    match op {
        Op::Cast(Cast::Extend(sign), _)
        | Op::Compare(Less(sign) | LessEqual(sign) | Greater(sign) | GreaterEqual(sign))
        | Op::Binary(BinaryOp::Div(sign) | BinaryOp::Rem(sign) | BinaryOp::Min(sign) | BinaryOp::Max(sign), _) => {
            Some(*sign)
        }
        _ => None,
    }
}
