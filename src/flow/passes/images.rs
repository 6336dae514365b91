//! Finds the images behind handles. Some targets pass an image as an integer, so only its use shows what it is.

use rustc_hash::FxHashMap;

use crate::flow::builder::EXTENT;
use crate::flow::{Graph, Step};
use crate::ir::*;

pub fn resolve_handles(graph: &mut Graph) {
    let mut computed = FxHashMap::default();
    let mut pending = Vec::new();
    graph.visit_instructions(&mut |instruction| match &instruction.action {
        Action::Compute(op, operands) => drop(computed.insert(instruction.results[0], (op.clone(), operands.clone()))),
        effect => pending.extend(effect.accesses().iter().filter_map(|(it, _)| it.texel.map(|_| it.pointer))),
    });
    let mut changed = resolve_extents(graph, &computed);
    while let Some(handle) = pending.pop() {
        match computed.remove(&handle) {
            Some((Op::ToPointer | Op::ToInteger, operands)) => pending.push(operands[0]),
            Some((Op::Select, operands)) => pending.extend(&operands[1..]),
            Some((Op::Buffer(buffer), _)) => graph.interface.buffers[buffer.index()].space = Space::Image,
            Some((Op::Parameter(parameter), _)) if graph.type_of(handle) == Type::I64 => {
                make_image(graph, parameter);
                changed = true;
            }
            _ => {}
        }
    }
    if changed {
        super::simplify(graph);
    }
}

/// Replaces the markers for the extents of images. True if there was one.
fn resolve_extents(graph: &mut Graph, computed: &FxHashMap<Value, (Op, Values)>) -> bool {
    let mut resolved = FxHashMap::default();
    for (&result, (op, operands)) in computed {
        let Op::Opaque(name) = op else { continue };
        let Some((extent, image)) = name.strip_prefix(EXTENT).zip(operands.first()) else { continue };
        let parameter = match computed.get(image) {
            Some(&(Op::Buffer(image), _)) => {
                let name = format!("{}.{extent}", graph.interface.buffer(image).name);
                let is_extent = |it: &Parameter| it.name == name && it.kind == ParameterKind::Integer(32);
                graph.interface.parameters.iter().position(is_extent).map(ParameterId::new)
            }
            _ => None,
        };
        resolved.insert(result, parameter.map_or(Op::Constant(i32::MAX as u64), Op::Parameter));
    }
    graph.visit_instructions(&mut |instruction| {
        if let Some(op) = instruction.results.first().and_then(|result| resolved.get(result)) {
            instruction.action = Action::Compute(op.clone(), Values::new());
        }
    });
    !resolved.is_empty()
}

/// Turns an integer parameter into an image, and each read of it into the image's address.
fn make_image(graph: &mut Graph, id: ParameterId) {
    let parameter = &mut graph.interface.parameters[id.index()];
    if matches!(parameter.kind, ParameterKind::Buffer(_)) {
        return;
    }
    let buffer = BufferId::new(graph.interface.buffers.len());
    parameter.kind = ParameterKind::Buffer(buffer);
    graph.interface.buffers.push(Buffer::new(&parameter.name, Space::Image));
    let pointer = Values::from_slice(&[graph.add_value(ValueInfo { ty: Type::Pointer, name: None, origin: None })]);
    graph.visit_instructions(&mut |instruction| {
        if matches!(instruction.action, Action::Compute(Op::Parameter(read), _) if read == id) {
            instruction.action = Action::Compute(Op::ToInteger, pointer.clone());
        }
    });
    let action = Action::Compute(Op::Buffer(buffer), Values::new());
    let location = graph.interface.location.clone();
    graph.blocks[0].steps.insert(0, Step::Do(Instruction::new(pointer, action, location)));
}
