//! Makes the reads of the strings that `printf` prints. Which arguments they are shows only once slots are promoted.
//!
//! [`Builder::print`] leaves a marker: a read of the packed arguments, whose length is a function of the format. The
//! first [`expand`] puts a marker for each `%s` in its place, and the second a loop for each string that can change.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::flow::builder::FORMAT;
use crate::flow::{Block, BlockId, Builder, Graph, Step};
use crate::ir::*;

/// Names the length of a string's marker. Its operand is the most bytes that are read.
const STRING: &str = "string length";
/// How many operations are followed from a pointer to its buffer.
const MAX_DEPTH: usize = 12;

pub fn are_pending(graph: &mut Graph) -> bool {
    let mut found = false;
    graph.visit_instructions(&mut |instruction| {
        found |= matches!(&instruction.action, Action::Compute(Op::Opaque(name), _) if [FORMAT, STRING].contains(&&**name));
    });
    found
}

pub fn expand(mut graph: Graph) -> Graph {
    let mut computed = FxHashMap::default();
    graph.visit_instructions(&mut |instruction| {
        if let Action::Compute(op, operands) = &instruction.action {
            computed.insert(instruction.results[0], (op.clone(), operands.clone()));
        }
    });
    let mut blocks = Vec::new();
    for index in 0..graph.blocks.len() {
        // A marker may become a loop, so the block's exit moves to a block of its own.
        let Block { steps, exit, location, .. } = &mut graph.blocks[index];
        let steps = take(steps);
        let end = Block { exit: take(exit), location: location.clone(), ..Block::default() };
        blocks.push((BlockId::new(index), steps, graph.add_block(end)));
    }
    let mut expander = Expander { b: Builder::resume(graph), computed };
    for (block, steps, end) in blocks {
        expander.b.switch_to(block);
        for step in steps {
            if expander.marker(&step).is_none() {
                expander.b.push(step);
            }
        }
        expander.b.jump(end);
    }
    expander.b.finish()
}

struct Expander {
    b: Builder,
    computed: FxHashMap<Value, (Op, Values)>,
}

impl Expander {
    /// `None` if the step is no marker.
    fn marker(&mut self, step: &Step) -> Option<()> {
        let Step::Do(Instruction { action: Action::Transfer(transfer), location, .. }) = step else { return None };
        let span = transfer.from.as_ref()?;
        let (Op::Opaque(name), operands) = self.computed.get(&span.length)?.clone() else { return None };
        self.b.locate(location.clone());
        match &*name {
            FORMAT => self.arguments(*operands.first()?, span.access.pointer),
            STRING if self.is_literal(span.access.pointer, MAX_DEPTH) => {}
            STRING => self.read(span.access.pointer, *operands.first()?),
            _ => return None,
        }
        Some(())
    }

    fn arguments(&mut self, format: Value, packed: Value) {
        let Some(strings) = self.literal(format).and_then(|text| strings(&text)) else {
            let no_limit = self.b.constant(Type::I64, u64::MAX);
            self.mark(format, no_limit);
            return self.b.interface().take_for_granted("a format of `printf` that is not understood has no `%s`");
        };
        for (offset, precision) in strings {
            let string = self.argument(packed, offset, Type::Pointer);
            let limit = match precision {
                FormatPrecision::Fixed(bytes) => self.b.constant(Type::I64, bytes),
                // A negative one is no limit.
                FormatPrecision::At(offset) => {
                    let given = self.argument(packed, offset, Type::I32);
                    self.b.convert(given, Sign::Signed, Type::I64)
                }
            };
            self.mark(string, limit);
        }
    }

    fn argument(&mut self, packed: Value, offset: u64, ty: Type) -> Value {
        let pointer = self.b.offset_constant(packed, offset);
        self.b.emit(Action::Load(Access::plain(pointer).late()), &[ty])[0]
    }

    fn mark(&mut self, string: Value, limit: Value) {
        let length = self.b.compute(Op::Opaque(STRING.into()), &[limit], Type::I64);
        self.b.touch(CopySide { access: Access::plain(string).late(), length }, false);
    }

    /// Reads up to the first zero. A null pointer is printed as such.
    fn read(&mut self, string: Value, limit: Value) {
        let b = &mut self.b;
        let [header, body, after] = [(); 3].map(|()| b.block());
        let count = b.variable(Type::I64, None);
        let zero = b.constant(Type::I64, 0);
        b.set(count, zero);
        let is_null = b.compare_constant(Comparison::Equal, string, 0);
        b.branch(is_null, after, header);

        b.switch_to(header);
        let index = b.get(count);
        let is_allowed = b.compare(Comparison::Less(Sign::Unsigned), index, limit);
        b.branch(is_allowed, body, after);

        b.switch_to(body);
        let pointer = b.offset(string, index, 1);
        let byte = b.emit(Action::Load(Access::plain(pointer).late()), &[Type::I8])[0];
        let next = b.binary_constant(BinaryOp::Add, index, 1);
        b.set(count, next);
        let is_end = b.compare_constant(Comparison::Equal, byte, 0);
        b.branch(is_end, after, header);
        b.switch_to(after);
    }

    /// The text that a pointer into a constant points to.
    fn literal(&mut self, mut pointer: Value) -> Option<Vec<u8>> {
        let mut start = 0_u64;
        for _ in 0..MAX_DEPTH {
            let (op, operands) = self.computed.get(&pointer)?;
            match op {
                Op::Buffer(buffer) => {
                    let text = self.b.interface().buffer(*buffer).contents.as_ref()?.get(start as usize..)?;
                    return Some(text[..text.iter().position(|&byte| byte == 0)?].to_vec());
                }
                Op::Offset | Op::Binary(BinaryOp::Add, _) => {
                    let (Op::Constant(bytes), _) = self.computed.get(&operands[1])? else { return None };
                    start = start.wrapping_add(*bytes);
                }
                Op::ToPointer | Op::ToInteger => {}
                _ => return None,
            }
            pointer = operands[0];
        }
        None
    }

    fn is_literal(&mut self, pointer: Value, depth: usize) -> bool {
        match self.computed.get(&pointer).cloned().filter(|_| depth > 0) {
            Some((Op::Select, operands)) => operands[1..].iter().all(|&side| self.is_literal(side, depth - 1)),
            Some((Op::ToPointer | Op::ToInteger, operands)) => self.is_literal(operands[0], depth - 1),
            _ => self.literal(pointer).is_some(),
        }
    }
}

enum FormatPrecision {
    Fixed(u64),
    /// The argument at this offset gives it.
    At(u64),
}

/// The offset of each `%s` among arguments that are packed at their own alignment, and how much of it is printed.
fn strings(format: &[u8]) -> Option<Vec<(u64, FormatPrecision)>> {
    let mut end = 0_u64;
    let mut place = |bytes: u64| {
        end = end.next_multiple_of(bytes) + bytes;
        end - bytes
    };
    let mut found = Vec::new();
    let mut letters = format.iter().copied();
    while letters.any(|letter| letter == b'%') {
        let mut precision = None;
        let mut is_wide = false;
        loop {
            match (letters.next()?, &mut precision) {
                (b'.', _) => precision = Some(FormatPrecision::Fixed(0)),
                (b'*', Some(precision)) => *precision = FormatPrecision::At(place(4)),
                (b'*', None) => _ = place(4),
                (digit @ b'0'..=b'9', Some(FormatPrecision::Fixed(bytes))) => {
                    *bytes = bytes.checked_mul(10)?.checked_add((digit - b'0').into())?;
                }
                (b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'h', _) => {}
                (b'l' | b'z' | b'j' | b't', _) => is_wide = true,
                (b'%', _) => break,
                (b's', _) => {
                    found.push((place(8), precision.unwrap_or(FormatPrecision::Fixed(u64::MAX))));
                    break;
                }
                (letter, _) if b"cdiouxX".contains(&letter) => {
                    place(if is_wide { 8 } else { 4 });
                    break;
                }
                (letter, _) if b"aAeEfFgGp".contains(&letter) => {
                    place(8);
                    break;
                }
                _ => return None,
            }
        }
    }
    Some(found)
}
