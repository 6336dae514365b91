//! Runs one thread through a graph as a front end makes it, and lists what other threads could see of it.

use rustc_hash::FxHashMap;

use crate::flow::{Exit, Graph, Step};
use crate::ir::*;

const MAX_BLOCKS: usize = 300;
/// A pointer is its buffer's number times this, plus its offset.
const BUFFER_SPACING: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Returned,
    Unsupported,
    OutOfSteps,
}

#[derive(Debug, PartialEq)]
pub enum Event {
    /// The loads since the last other event, in any order, since the printer may reorder them.
    Loads(Vec<u64>),
    Store(u64, u64),
    Barrier,
}

struct Thread<'a> {
    graph: &'a Graph,
    id: u64,
    values: Vec<u64>,
    memory: FxHashMap<u64, u8>,
    loads: Vec<u64>,
    events: Vec<Event>,
}

pub fn run(graph: &Graph, id: u64) -> (Vec<Event>, End) {
    let values = vec![0; graph.values.len()];
    let mut thread = Thread { graph, id, values, memory: FxHashMap::default(), loads: Vec::new(), events: Vec::new() };
    let mut block = 0;
    let mut variables = vec![0; graph.variables.len()];
    for _ in 0..MAX_BLOCKS {
        for step in &graph.blocks[block].steps {
            match step {
                Step::Get(value, variable) => thread.values[value.index()] = variables[variable.index()],
                Step::Set(variable, value) => variables[variable.index()] = thread.values[value.index()],
                Step::Do(Instruction { action: Action::Unsupported(_), .. }) => {
                    return (thread.events, End::Unsupported);
                }
                Step::Do(instruction) => thread.execute(instruction),
            }
        }
        block = match &graph.blocks[block].exit {
            Exit::Return => {
                thread.flush_loads();
                return (thread.events, End::Returned);
            }
            Exit::Branch(condition, _, edge) if thread.values[condition.index()] == 0 => edge.to.index(),
            Exit::Branch(_, edge, _) | Exit::Jump(edge) => edge.to.index(),
        };
    }
    (thread.events, End::OutOfSteps)
}

impl Thread<'_> {
    fn execute(&mut self, Instruction { results, action, .. }: &Instruction) {
        let of = |value: Value| self.values[value.index()];
        match action {
            Action::Compute(op, operands) => self.values[results[0].index()] = self.compute(op, operands, results[0]),
            Action::Load(access) => {
                let mut address = of(access.pointer);
                self.loads.extend(self.global_offset(address));
                for &result in results {
                    let bytes = self.graph.type_of(result).bytes();
                    self.values[result.index()] = self.read(address, bytes);
                    address += bytes;
                }
            }
            Action::Store(access, values) => {
                let mut address = of(access.pointer);
                for &value in values {
                    let bytes = self.graph.type_of(value).bytes();
                    self.write(address, bytes, self.values[value.index()]);
                    address += bytes;
                }
            }
            Action::Transfer(transfer) => {
                let [from, to] = [&transfer.from, &transfer.to].map(|span| span.as_ref().unwrap());
                let bytes = of(to.length);
                self.write(of(to.access.pointer), bytes, self.read(of(from.access.pointer), bytes));
            }
            Action::Barrier(_) => self.record(Event::Barrier),
            other => panic!("no random graph holds {other:?}"),
        }
    }

    fn compute(&self, op: &Op, operands: &[Value], result: Value) -> u64 {
        let known: Vec<_> =
            operands.iter().map(|&it| (self.values[it.index()], self.graph.type_of(it).bits())).collect();
        match op {
            Op::Builtin(_) => self.id,
            Op::Buffer(buffer) => (buffer.index() as u64 + 1) * BUFFER_SPACING,
            Op::Offset => known[0].0.wrapping_add(known[1].0),
            Op::ToPointer | Op::ToInteger => known[0].0,
            Op::Select => known[2 - known[0].0 as usize].0,
            Op::Constant(bits) => *bits,
            _ => evaluate(op, &known, self.graph.type_of(result).bits()).unwrap_or_else(|| panic!("{op:?}")).bits,
        }
    }

    /// Only the first buffer is global.
    fn global_offset(&self, address: u64) -> Option<u64> {
        (address.abs_diff(BUFFER_SPACING) < BUFFER_SPACING / 2).then_some(address)
    }

    fn read(&self, address: u64, bytes: u64) -> u64 {
        (address..address + bytes).rev().fold(0, |bits, at| bits << 8 | u64::from(*self.memory.get(&at).unwrap_or(&0)))
    }

    fn write(&mut self, address: u64, bytes: u64, bits: u64) {
        self.memory.extend((address..address + bytes).zip(bits.to_le_bytes()));
        if let Some(offset) = self.global_offset(address) {
            self.record(Event::Store(offset, bits));
        }
    }

    fn record(&mut self, event: Event) {
        self.flush_loads();
        self.events.push(event);
    }

    fn flush_loads(&mut self) {
        self.loads.sort_unstable();
        self.events.extend((!self.loads.is_empty()).then(|| Event::Loads(std::mem::take(&mut self.loads))));
    }
}
