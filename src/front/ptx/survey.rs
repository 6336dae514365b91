//! Finds out how a kernel uses its parameters: where the fields of a struct lie, and which numbers are addresses.
//!
//! It follows each address back to its base. Of the two sides of a sum, the base is the one that can be an address.
//! A parameter that stays an integer may point anywhere. Only `leads` guesses, and proofs trust its guess.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Graph, Step};
use crate::ir::*;

/// The name of the opaque operation that marks its operand and result as addresses.
pub const ADDRESS_MARK: &str = "cvta.to.global";

/// Each round may settle sums that the last left open. Stopping early only leaves integers.
const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Integer,
    Float,
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub bytes: u64,
    pub role: Role,
}

/// How one parameter is read.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The widest read at each constant offset.
    pub fields: BTreeMap<u64, Field>,
    /// What is read at offsets that vary, if anything is.
    indexed: Option<Role>,
}

impl Usage {
    /// Fields that do not overlap, and cover each of the first `size` bytes that may be read.
    pub fn layout(&self, size: u64, alignment: u64) -> BTreeMap<u64, Field> {
        let mut layout = BTreeMap::new();
        let mut offset = 0;
        let mut read_up_to = 0;
        while offset < size {
            let next = self.fields.range(offset + 1..).next().map_or(size, |(&start, _)| start.min(size));
            let known = self.fields.get(&offset);
            let filler = || {
                let role = self.indexed.filter(|_| offset >= read_up_to).unwrap_or(Role::Integer);
                let word = if role == Role::Pointer { alignment.clamp(4, 8) } else { 4 };
                let bytes = [word, 4, 2].into_iter().find(|bytes| offset % bytes == 0 && offset + bytes <= next);
                Field { bytes: bytes.unwrap_or(1), role: if bytes == Some(word) { role } else { Role::Integer } }
            };
            let field = known.copied().filter(|it| it.role == Role::Pointer || offset + it.bytes <= next);
            let field = field.filter(|it| offset + it.bytes <= size).unwrap_or_else(filler);
            let covered = self.fields.range(offset..offset + field.bytes).map(|(start, it)| start + it.bytes);
            read_up_to = covered.fold(read_up_to, u64::max);
            if offset < read_up_to || self.indexed.is_some() {
                layout.insert(offset, field);
            }
            offset += field.bytes;
        }
        layout
    }
}

/// Reads a canonical draft whose parameters are the buffers that hold the kernel's. `declared` is what is known of each.
pub fn survey(draft: &Graph, declared: &[Option<Role>], address_bits: u32) -> Vec<Usage> {
    let mut flows = Flows::of(draft, address_bits);
    let whole = |parameter| Source { parameter, offset: Some(0) };
    for (parameter, role) in declared.iter().enumerate() {
        match role {
            Some(Role::Pointer) => flows.pointers.insert(whole(parameter)),
            Some(_) => flows.numbers.insert(whole(parameter)),
            None => continue,
        };
    }
    flows.find_pointers();
    let mut usages = vec![Usage::default(); declared.len()];
    for &(source, value) in &flows.reads {
        let usage = &mut usages[source.parameter];
        let bytes = draft.type_of(value).bytes();
        let role = match source {
            _ if flows.pointers.contains(&source) && bytes * 8 >= address_bits.into() => Role::Pointer,
            Source { offset: Some(_), .. } if flows.floats.contains(&value) => Role::Float,
            _ => Role::Integer,
        };
        match source.offset {
            Some(offset) if usage.fields.get(&offset).is_some_and(|known| known.bytes >= bytes) => {}
            Some(offset) => usage.fields.extend([(offset, Field { bytes, role })]),
            None if usage.indexed == Some(Role::Pointer) => {}
            None => usage.indexed = Some(role),
        }
    }
    for parameter in flows.escaped {
        usages[parameter].indexed.get_or_insert(Role::Integer);
    }
    usages
}

/// The bytes of a parameter that a value was read from. The offset is `None` if it varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Source {
    parameter: usize,
    offset: Option<u64>,
}

/// Where a value points. The offset is `None` if it varies.
type Place = (BufferId, Option<u64>);

/// How a value was made, as far as addresses go.
#[derive(Clone, Debug, Default)]
enum Origin {
    #[default]
    Number,
    Address,
    /// Loaded from memory, or not understood.
    Unknown,
    Read(Source),
    OneOf(Vec<Value>),
    Sum(Value, Value),
    Difference(Value, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum IsAddress {
    No,
    Perhaps,
    Yes,
}

#[derive(Default)]
struct Flows {
    /// The parameter that each buffer holds.
    holders: FxHashMap<BufferId, usize>,
    constants: FxHashMap<Value, u64>,
    places: FxHashMap<Value, Place>,
    origins: Vec<Origin>,
    /// The values in the order of their definitions.
    order: Vec<Value>,
    /// What is stored to and loaded from each place on the stack, and each shared buffer.
    spills: FxHashMap<Place, (Vec<Value>, Vec<Value>)>,
    addresses: Vec<Value>,
    floats: FxHashSet<Value>,
    reads: Vec<(Source, Value)>,
    /// The parameters whose own addresses go where they are not followed.
    escaped: Vec<usize>,
    pointers: FxHashSet<Source>,
    numbers: FxHashSet<Source>,
}

/// Collects the facts.
impl Flows {
    fn of(graph: &Graph, address_bits: u32) -> Self {
        let mut flows = Self { origins: vec![Origin::Number; graph.values.len()], ..Self::default() };
        for (index, parameter) in graph.interface.parameters.iter().enumerate() {
            if let ParameterKind::Buffer(buffer) = parameter.kind {
                flows.holders.insert(buffer, index);
            }
        }
        for block in &graph.blocks {
            flows.order.extend(&block.parameters);
            for step in &block.steps {
                if let Step::Do(instruction) = step {
                    flows.instruction(graph, instruction);
                }
            }
            for edge in block.exit.edges() {
                for (&parameter, &argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                    flows.merge(parameter, argument);
                }
            }
        }
        for ((_, offset), (stored, loaded)) in std::mem::take(&mut flows.spills) {
            // Stores to unknown offsets may be to different members of a struct.
            let is_one_variable = stored.len() == 1 || offset.is_some() && !stored.is_empty();
            // The first load stands for all, which keeps this linear.
            let Some((&first, others)) = loaded.split_first().filter(|_| is_one_variable) else { continue };
            flows.origins[first.index()] = Origin::OneOf(stored);
            others.iter().for_each(|other| flows.origins[other.index()] = Origin::OneOf(vec![first]));
        }
        for (origin, info) in flows.origins.iter_mut().zip(&graph.values) {
            if info.ty.bits() < address_bits && matches!(origin, Origin::Unknown | Origin::Read(_)) {
                *origin = Origin::Number;
            }
        }
        flows
    }

    fn merge(&mut self, result: Value, source: Value) {
        match &mut self.origins[result.index()] {
            Origin::OneOf(sources) => sources.push(source),
            origin => *origin = Origin::OneOf(vec![source]),
        }
        if let Some(&(buffer, _)) = self.places.get(&source)
            && let Some((other, _)) = self.places.insert(result, (buffer, None))
            && other != buffer
        {
            self.escaped.extend([buffer, other].iter().filter_map(|it| self.holders.get(it)));
        }
    }

    fn instruction(&mut self, graph: &Graph, instruction: &Instruction) {
        let results = &instruction.results;
        self.order.extend(results);
        if let Action::Compute(op, operands) = &instruction.action {
            return self.compute(op, operands, results[0]);
        }
        results.iter().for_each(|result| self.origins[result.index()] = Origin::Unknown);
        self.addresses.extend(instruction.action.accesses().iter().map(|(access, _)| access.pointer));
        match &instruction.action {
            Action::Each { body, .. } => return body.iter().for_each(|inner| self.instruction(graph, inner)),
            Action::Load(access) => return self.access(graph, access, results, false),
            Action::Store(access, values) => self.access(graph, access, values, true),
            Action::Collective(Collective { kind: CollectiveKind::Shuffle(_), operand, .. }) => {
                self.merge(results[0], *operand);
            }
            _ => {}
        }
        let places = instruction.action.operands().into_iter().filter_map(|operand| self.places.get(&operand));
        self.escaped.extend(places.filter_map(|(buffer, _)| self.holders.get(buffer)));
    }

    fn access(&mut self, graph: &Graph, access: &Access, values: &[Value], stores: bool) {
        let Some(&(buffer, mut offset)) = self.places.get(&access.pointer) else { return };
        for &value in values {
            if let Some(&parameter) = self.holders.get(&buffer).filter(|_| !stores) {
                let source = Source { parameter, offset };
                self.origins[value.index()] = Origin::Read(source);
                self.reads.push((source, value));
            } else if let space @ (Space::Private | Space::Shared) = graph.interface.buffer(buffer).space {
                let place = (buffer, offset.filter(|_| space == Space::Private));
                let (stored, loaded) = self.spills.entry(place).or_default();
                if stores { stored } else { loaded }.push(value);
            }
            offset = offset.map(|offset| offset.wrapping_add(graph.type_of(value).bytes()));
        }
    }

    fn compute(&mut self, op: &Op, operands: &[Value], result: Value) {
        use BinaryOp::*;
        let constant = |value: Value| self.constants.get(&value).copied();
        let origin = match (op, operands) {
            (Op::Constant(bits), _) => {
                self.constants.insert(result, *bits);
                Origin::Number
            }
            (Op::Buffer(buffer), _) => {
                self.places.insert(result, (*buffer, Some(0)));
                Origin::Address
            }
            (Op::Opaque(name), &[address]) if **name == *ADDRESS_MARK => {
                self.addresses.push(address);
                Origin::Address
            }
            (Op::Offset | Op::Binary(Add | Or | Xor, _), &[a, b]) => {
                let step = |(base, step)| self.places.get(&base).map(|&(buffer, at)| (buffer, at.zip(constant(step))));
                let moved = [(a, b), (b, a)].into_iter().find_map(step);
                self.places.extend(moved.map(|(buffer, at)| (result, (buffer, at.map(|(a, b)| a.wrapping_add(b))))));
                Origin::Sum(a, b)
            }
            (Op::Binary(Sub, _), &[a, b]) => Origin::Difference(a, b),
            (Op::Binary(And, _), &[a, b]) if constant(b).is_some_and(|mask| mask >> 31 != 0) => Origin::OneOf(vec![a]),
            // An address may be put together from two words.
            (Op::Binary(ShiftLeft, _), &[_, by]) if constant(by) == Some(32) => Origin::Unknown,
            (Op::Binary(Mul | Div(_) | ShiftLeft, _), _) => {
                let origins = operands.iter().map(|operand| &self.origins[operand.index()]);
                self.numbers.extend(origins.filter_map(|it| if let Origin::Read(it) = it { Some(*it) } else { None }));
                Origin::Number
            }
            (Op::ToInteger | Op::ToPointer | Op::InBlock | Op::Cast(..), &[a, ..]) => {
                self.places.extend(self.places.get(&a).copied().map(|place| (result, place)));
                Origin::OneOf(vec![a])
            }
            (Op::Select, &[_, a, b]) | (Op::Binary(Min(_) | Max(_), _), &[a, b]) => {
                return [a, b].into_iter().for_each(|source| self.merge(result, source));
            }
            (Op::Float(FloatOp::FromInteger(_)), _) => Origin::Number,
            (Op::Float(_), _) => return self.floats.extend(operands),
            (Op::Opaque(_) | Op::Unknown(_), _) => Origin::Unknown,
            _ => Origin::Number,
        };
        self.origins[result.index()] = origin;
    }
}

/// Draws the conclusions.
impl Flows {
    fn find_pointers(&mut self) {
        let mut breaks_ties = false;
        for _ in 0..MAX_ROUNDS {
            let known = self.pointers.len();
            self.follow_addresses(&self.classify(), breaks_ties);
            if self.pointers.len() == known && std::mem::replace(&mut breaks_ties, true) {
                break;
            }
        }
    }

    fn classify(&self) -> Vec<IsAddress> {
        let mut classes = vec![IsAddress::No; self.origins.len()];
        // The second pass sees what loops carry.
        for value in self.order.iter().chain(&self.order) {
            let class = |value: &Value| classes[value.index()];
            classes[value.index()] = match &self.origins[value.index()] {
                Origin::Read(source) if self.pointers.contains(source) => IsAddress::Yes,
                Origin::Read(source) if self.numbers.contains(source) => IsAddress::No,
                Origin::Read(_) | Origin::Unknown => IsAddress::Perhaps,
                Origin::Number => IsAddress::No,
                Origin::Address => IsAddress::Yes,
                Origin::OneOf(sources) => sources.iter().map(class).max().unwrap_or(IsAddress::No),
                Origin::Sum(a, b) => class(a).max(class(b)),
                Origin::Difference(_, b) if class(b) == IsAddress::Yes => IsAddress::No,
                Origin::Difference(a, _) => class(a),
            };
        }
        classes
    }

    fn follow_addresses(&mut self, classes: &[IsAddress], breaks_ties: bool) {
        let mut seen = vec![false; self.origins.len()];
        let mut pending = self.addresses.clone();
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut seen[value.index()], true) || classes[value.index()] == IsAddress::No {
                continue;
            }
            match self.origins[value.index()] {
                Origin::Read(source) => self.pointers.extend([source]),
                Origin::OneOf(ref sources) => pending.extend(sources),
                Origin::Difference(a, _) => pending.push(a),
                Origin::Sum(a, b) => match classes[a.index()].cmp(&classes[b.index()]) {
                    std::cmp::Ordering::Greater => pending.push(a),
                    std::cmp::Ordering::Less => pending.push(b),
                    std::cmp::Ordering::Equal => pending.extend((breaks_ties && self.leads(a, b)).then_some(a)),
                },
                Origin::Number | Origin::Address | Origin::Unknown => {}
            }
        }
    }

    /// Compilers put the base of a sum first, and people put pointers before offsets. Here the two do not disagree.
    fn leads(&self, a: Value, b: Value) -> bool {
        match (&self.origins[a.index()], &self.origins[b.index()]) {
            (Origin::Read(a), Origin::Read(b)) => a < b,
            _ => !self.may_be_loaded(b),
        }
    }

    /// Whether the value may hold an address that was loaded, to which a parameter would be only an offset.
    fn may_be_loaded(&self, value: Value) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            match &self.origins[value.index()] {
                _ if !seen.insert(value) => {}
                Origin::Unknown => return true,
                Origin::OneOf(sources) => pending.extend(sources),
                Origin::Sum(a, b) => pending.extend([a, b]),
                Origin::Difference(a, _) => pending.push(*a),
                Origin::Number | Origin::Address | Origin::Read(_) => {}
            }
        }
        false
    }
}
