//! Tidies the list of buffers, and guesses what their indices count. No proof rests on the guess.

use crate::flow::Graph;
use crate::ir::*;

/// Keeps the parameters and the buffers that the code names.
pub fn drop_unused(graph: &mut Graph) {
    let mut used = vec![false; graph.interface.buffers.len()];
    visit_buffers(graph, &mut |buffer| used[buffer.index()] = true);
    let mut numbers = Vec::new();
    for (mut buffer, used) in std::mem::take(&mut graph.interface.buffers).into_iter().zip(used) {
        if buffer.name.is_empty() {
            buffer.name = "local".into();
        }
        numbers.push(BufferId::new(graph.interface.buffers.len()));
        graph.interface.buffers.extend(used.then_some(buffer));
    }
    visit_buffers(graph, &mut |buffer| *buffer = numbers[buffer.index()]);
}

fn visit_buffers(graph: &mut Graph, visit: &mut impl FnMut(&mut BufferId)) {
    for parameter in &mut graph.interface.parameters {
        if let ParameterKind::Buffer(buffer) = &mut parameter.kind {
            visit(buffer);
        }
    }
    graph.visit_instructions(&mut |instruction| {
        if let Action::Compute(Op::Buffer(buffer) | Op::SizeOf(buffer), _) | Action::Size(buffer, _) =
            &mut instruction.action
        {
            visit(buffer);
        }
    });
}

/// Takes the narrowest scalar that is loaded from or stored to each buffer as its element, if none is declared.
pub fn infer_elements(graph: &mut Graph) {
    let origins = Origins::of(graph);
    let floats = floats(graph);
    let mut scalars = Vec::new();
    graph.visit_instructions(&mut |instruction| {
        let (access, values) = match &instruction.action {
            Action::Load(access) | Action::Update(access, ..) => (access, &instruction.results),
            Action::Store(access, values) => (access, values),
            _ => return,
        };
        if let Some(buffer) = origins.buffer(access.pointer) {
            scalars.extend(values.iter().map(|&value| (buffer, value)));
        }
    });
    let mut elements: Vec<Option<Element>> = vec![None; graph.interface.buffers.len()];
    for (buffer, value) in scalars {
        let bytes = graph.type_of(value).bytes();
        let own = Element { bytes, kind: ElementKind::signless(floats[value.index()]) };
        let known = elements[buffer.index()].get_or_insert(own);
        if bytes < known.bytes || bytes == known.bytes && own.is_float() {
            *known = own;
        }
    }
    for (buffer, element) in graph.interface.buffers.iter_mut().zip(elements) {
        buffer.is_guessed |= buffer.element.is_none() && element.is_some();
        buffer.element = buffer.element.or(element);
        // A model's own `f32` tells of floats that no operation shows.
        buffer.scalar = buffer.element.filter(|whole| element.is_none_or(|it| it.bytes == whole.bytes)).or(element);
    }
}

#[derive(Clone, Copy)]
enum Base {
    Buffer(BufferId),
    /// The same as that of a value which is defined earlier.
    Value(Value),
}

/// One of the buffers that each pointer may point into.
pub struct Origins(Vec<Option<Base>>);

impl Origins {
    pub fn of(graph: &mut Graph) -> Self {
        Self(bases(graph))
    }

    pub fn buffer(&self, mut pointer: Value) -> Option<BufferId> {
        loop {
            match self.0[pointer.index()]? {
                Base::Value(next) => pointer = next,
                Base::Buffer(buffer) => return Some(buffer),
            }
        }
    }
}

fn bases(graph: &mut Graph) -> Vec<Option<Base>> {
    let mut bases = vec![None; graph.values.len()];
    for (index, block) in graph.blocks.iter().enumerate() {
        for edge in block.exit.edges().filter(|edge| edge.to.index() > index) {
            for (parameter, &argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                bases[parameter.index()].get_or_insert(Base::Value(argument));
            }
        }
    }
    graph.visit_instructions(&mut |instruction| {
        let inherit = |from: Value| bases[from.index()];
        let base = match &instruction.action {
            Action::Compute(Op::Buffer(buffer), _) => Some(Base::Buffer(*buffer)),
            Action::Compute(Op::Offset | Op::InBlock | Op::Freeze, operands) => inherit(operands[0]),
            Action::Compute(Op::Select, operands) => inherit(operands[1]),
            _ => return,
        };
        bases[instruction.results[0].index()] = base;
    });
    bases
}

/// Which values a floating-point operation takes or gives as floats.
fn floats(graph: &mut Graph) -> Vec<bool> {
    let mut floats = vec![false; graph.values.len()];
    graph.visit_instructions(&mut |instruction| {
        let (op, operands) = match &instruction.action {
            Action::Compute(Op::Float(op), operands) | Action::Update(_, Update::Float(op), operands) => (op, operands),
            _ => return,
        };
        if !matches!(op, FloatOp::FromInteger(_)) {
            operands.iter().for_each(|operand| floats[operand.index()] = true);
        }
        floats[instruction.results[0].index()] = !matches!(op, FloatOp::Compare(_) | FloatOp::ToInteger(_));
    });
    floats
}
