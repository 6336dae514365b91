//! Gives each tensor map that a copy goes through a parameter: the bytes of its box, which the map itself hides.

use rustc_hash::FxHashMap;

use crate::flow::Graph;
use crate::ir::*;

/// The opaque operation that gives those bytes, from the map's address.
pub const BOX_BYTES: &str = "the box of a tensor map";

/// If `is_last`, a map whose place is not known gets 0 bytes, which stands for a size that nobody has given.
pub fn declare_boxes(graph: &mut Graph, is_last: bool) -> bool {
    let mut interface = std::mem::take(&mut graph.interface);
    let mut places = FxHashMap::<Value, (Option<BufferId>, u64)>::default();
    let mut changed = false;
    // The blocks are in reverse postorder, so an operand comes before its use.
    graph.visit_instructions(&mut |instruction| {
        let Action::Compute(op, operands) = &instruction.action else { return };
        let operand = |index: usize| places.get(operands.get(index)?).copied();
        let place = match op {
            Op::Buffer(buffer) => Some((Some(*buffer), 0)),
            Op::Constant(bits) => Some((None, *bits)),
            Op::ToInteger | Op::ToPointer | Op::Cast(..) => operand(0),
            Op::Offset | Op::Binary(BinaryOp::Add, _) => {
                operand(0).zip(operand(1)).map(|(a, b)| (a.0.or(b.0), a.1.wrapping_add(b.1)))
            }
            Op::Opaque(name) if &**name == BOX_BYTES => {
                let parameter = operand(0).and_then(|(buffer, offset)| Some(declare(&mut interface, buffer?, offset)));
                if let Some(op) = parameter.map(Op::Parameter).or(is_last.then_some(Op::Constant(0))) {
                    (instruction.action, changed) = (Action::Compute(op, Values::new()), true);
                }
                None
            }
            _ => None,
        };
        places.extend(place.map(|place| (instruction.results[0], place)));
    });
    graph.interface = interface;
    changed
}

fn declare(interface: &mut Interface, buffer: BufferId, offset: u64) -> ParameterId {
    let holder = &interface.buffer(buffer).name;
    let suffix = format!("{}{}", if offset == 0 { String::new() } else { format!(".at{offset}") }, Parameter::BOX);
    let name = format!("{holder}{suffix}");
    // A struct that is passed by value has a parameter for each field, named after the whole.
    let is_part = |it: &&Parameter| it.name == *holder || it.name.split('.').next() == Some(holder);
    let position = interface.parameters.iter().find(is_part).and_then(|it| it.position.as_ref()?.split('.').next());
    let position = position.map(|position| format!("{position}{suffix}"));
    ParameterId::new(interface.parameters.iter().position(|it| it.name == name).unwrap_or_else(|| {
        interface.parameters.push(Parameter { name, position, kind: ParameterKind::Integer(32), is_unsigned: false });
        interface.parameters.len() - 1
    }))
}
