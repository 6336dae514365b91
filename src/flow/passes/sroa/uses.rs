//! Follows the address of each stack slot, to learn how it is accessed and whether it escapes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Places, SlotPlace};
use crate::flow::{DominatorTree, Graph};
use crate::ir::*;

/// An access through an address with more places than this is no longer cheap as a chain of selects.
const MAX_PLACES: usize = 4;
/// A longer copy would become too many values.
const MAX_COPY_BYTES: u64 = 4096;

/// Once built, it holds only what concerns the slots that can be promoted.
#[derive(Default)]
pub struct SlotUses {
    pub addresses: FxHashMap<Value, Places>,
    pub constants: FxHashMap<Value, u64>,
    /// Each scalar that is loaded or stored.
    pub scalars: Vec<(SlotPlace, Type)>,
    /// Each side of a copy or fill, with its length.
    pub ranges: Vec<(SlotPlace, u64)>,
    /// Copies from slot to slot, with their length.
    pub copies: Vec<(SlotPlace, SlotPlace, u64)>,
    /// The slots that must stay in memory.
    pinned: Vec<BufferId>,
    /// Where a slot holds an address within itself, as a launch's configuration does of its attributes.
    own_addresses: Vec<SlotPlace>,
    /// Each load and each source of a copy, with its length.
    reads: Vec<(SlotPlace, u64)>,
    /// The slots that share an address value with each, and so share its fate.
    ties: FxHashMap<BufferId, Vec<BufferId>>,
    /// By buffer, for the stack slots.
    sizes: Vec<Option<u64>>,
    types: Vec<Type>,
}

impl SlotUses {
    pub fn of(graph: &mut Graph) -> Self {
        let types = graph.values.iter().map(|info| info.ty).collect();
        let mut uses = Self { sizes: super::slot_sizes(&graph.interface), types, ..Self::default() };
        let dominators = DominatorTree::of(graph);
        for block in 0..graph.blocks.len() {
            for (position, &parameter) in graph.blocks[block].parameters.iter().enumerate() {
                let edges = dominators.predecessors[block].iter().flat_map(|&from| graph.blocks[from].exit.edges());
                let incoming = edges.filter(|edge| edge.to.index() == block).map(|edge| edge.arguments[position]);
                uses.join(incoming).inspect(|places| drop(uses.addresses.insert(parameter, places.clone())));
            }
            graph.blocks[block].instructions().for_each(|instruction| uses.instruction(instruction));
        }
        for edge in graph.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (parameter, &argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                if !uses.addresses.contains_key(parameter) {
                    uses.pin(argument);
                }
            }
        }
        uses.forget_pinned();
        uses
    }

    fn instruction(&mut self, instruction: &mut Instruction) {
        let results = &instruction.results;
        let understood = match &instruction.action {
            Action::Compute(op, operands) => self.compute(op, operands, results[0]).is_some(),
            Action::Load(access) => {
                self.note_read(access, results.iter().map(|value| self.types[value.index()].bytes()).sum());
                self.access(access, results).is_some()
            }
            Action::Store(access, values) => {
                let only = |value: &Value| self.addresses.get(value)?.iter().copied().exactly_one().ok();
                match (only(&access.pointer), &values[..]) {
                    (Some(place), [value]) if only(value).is_some_and(|it| it.slot == place.slot) => {
                        self.own_addresses.push(place)
                    }
                    _ => values.iter().for_each(|&value| self.pin(value)),
                }
                self.access(access, values).is_some()
            }
            Action::Transfer(transfer) => self.transfer(transfer).is_some(),
            _ => false,
        };
        if !understood {
            instruction.action.visit_operands(&mut |value| self.pin(*value));
        }
    }

    fn compute(&mut self, op: &Op, operands: &[Value], result: Value) -> Option<()> {
        let places = match (op, operands) {
            (Op::Constant(bits), []) => {
                self.constants.insert(result, *bits);
                return Some(());
            }
            (&Op::Buffer(slot), []) => {
                self.sizes[slot.index()].map(|_| Places::from([SlotPlace { slot, offset: 0 }]))?
            }
            (Op::Offset | Op::Binary(BinaryOp::Add, _), [base, bytes]) => {
                let bytes = *self.constants.get(bytes)?;
                self.addresses.get(base)?.iter().map(|place| place.after(bytes)).collect()
            }
            (Op::ToInteger | Op::ToPointer | Op::Freeze, [same]) => self.addresses.get(same)?.clone(),
            (Op::Select, &[_, a, b]) => self.join([a, b].into_iter())?,
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), &[a, b]) => {
                return if self.constants.get(&b) == Some(&0) {
                    Some(())
                } else {
                    self.join([a, b].into_iter()).map(drop)
                };
            }
            _ => return None,
        };
        self.addresses.insert(result, places);
        Some(())
    }

    fn join(&mut self, sources: impl Iterator<Item = Value>) -> Option<Places> {
        let sources: Vec<_> = sources.map(|source| self.addresses.get(&source)).collect::<Option<_>>()?;
        let places: Places = sources.into_iter().flatten().copied().sorted().dedup().collect();
        for (a, b) in places.iter().circular_tuple_windows() {
            self.ties.entry(a.slot).or_default().push(b.slot);
        }
        (places.len() <= MAX_PLACES).then_some(places)
    }

    fn access(&mut self, access: &Access, values: &[Value]) -> Option<()> {
        let bytes = values.iter().map(|value| self.types[value.index()].bytes()).sum();
        for mut place in self.touched(access, bytes)? {
            for ty in values.iter().map(|value| self.types[value.index()]) {
                self.scalars.push((place, ty));
                place = place.after(ty.bytes());
            }
        }
        Some(())
    }

    fn transfer(&mut self, transfer: &Transfer) -> Option<()> {
        let spans = || transfer.from.iter().chain(&transfer.to);
        let bytes = *spans().map(|span| self.constants.get(&span.length)).all_equal_value().ok()??;
        if transfer.completion != Completion::Now || bytes > MAX_COPY_BYTES {
            return None;
        }
        transfer.from.iter().for_each(|from| self.note_read(&from.access, bytes));
        let mut sides = Places::new();
        for span in spans().filter(|span| self.addresses.contains_key(&span.access.pointer)) {
            sides.push(self.touched(&span.access, bytes)?.into_iter().exactly_one().ok()?);
        }
        self.ranges.extend(sides.iter().map(|&place| (place, bytes)));
        if let [from, to] = sides[..] {
            self.copies.push((from, to, bytes));
        }
        spans().all(|span| span.access.mask.is_none()).then_some(())
    }

    /// The places of an access to stack slots, if it is an ordinary one that stays inside them.
    fn touched(&self, access: &Access, bytes: u64) -> Option<Places> {
        let places = self.addresses.get(&access.pointer)?;
        let fits =
            |it: &SlotPlace| it.offset.checked_add(bytes).is_some_and(|end| Some(end) <= self.sizes[it.slot.index()]);
        (access.texel.is_none() && access.made_by == Scope::Thread && places.iter().all(fits)).then(|| places.clone())
    }

    fn note_read(&mut self, access: &Access, bytes: u64) {
        self.reads.extend(self.addresses.get(&access.pointer).into_iter().flatten().map(|place| (*place, bytes)));
    }

    fn pin(&mut self, value: Value) {
        self.pinned.extend(self.addresses.get(&value).into_iter().flatten().map(|place| place.slot));
    }

    fn forget_pinned(&mut self) {
        // An address that is never read back goes nowhere.
        let is_read = |place: &&SlotPlace| {
            self.reads
                .iter()
                .any(|(start, bytes)| *start < place.after(Type::Pointer.bytes()) && **place < start.after(*bytes))
        };
        self.pinned.extend(self.own_addresses.iter().filter(is_read).map(|place| place.slot));
        let mut pinned = FxHashSet::default();
        while let Some(slot) = self.pinned.pop() {
            if pinned.insert(slot) {
                self.pinned.extend(self.ties.get(&slot).into_iter().flatten());
            }
        }
        let free = |place: &SlotPlace| !pinned.contains(&place.slot);
        self.addresses.retain(|_, places| places.iter().all(free));
        self.scalars.retain(|(place, _)| free(place));
        self.ranges.retain(|(place, _)| free(place));
        self.copies.retain(|(from, to, _)| free(from) && free(to));
    }
}
