//! What a place holds at a point: the data of the last store to it, or what it began with.
//!
//! Claim: the contents are those of the first alternative whose condition holds.
//!
//! Why: the stretches have every earlier write, latest first. An alternative with data needs its writer to happen, and to
//! be the only execution of its stretch that touches the place, and later than those of the stretches that it shares a
//! loop with. The search goes on to an older stretch only where the same shows that no execution touches the place.

use itertools::Itertools;

use super::context::Context;
use super::execution::ids_of;
use super::stretch::{FoundWriter, SoughtPlace, Stretch};
use super::{Execution, Writers};
use crate::ir::{BufferId, Scope, Space};
use crate::question::Classified;
use crate::solve::Effort;
use crate::summary::event::repeated;
use crate::summary::instance::is_earlier;
use crate::summary::memory::contents_symbol;
use crate::summary::{Data, MemoryAccess, ProgramPoint, SummaryEvent, positions};
use crate::term::{Bounds, Instance, Interval, Quantity, Serial, Symbol, SymbolName, Term};

/// The most stores in one loop that are compared with each other.
const MOST_RIVALS: usize = 16;

/// A symbol for contents, taken apart.
#[derive(Clone)]
pub struct ContentsRead<'a> {
    pub symbol: Term,
    pub buffer: BufferId,
    pub version: Serial,
    pub space: Space,
    pub point: &'a ProgramPoint,
    pub at: Execution,
    bytes: i128,
}

pub struct Alternative {
    pub condition: Term,
    /// The value is void unless this holds too.
    pub defined: Term,
    pub value: Term,
}

impl ContentsRead<'_> {
    pub fn offset(&self) -> &Term {
        &self.symbol.operands()[0]
    }

    /// The same contents, as a symbol that is not traced again.
    pub fn untraced(&self) -> Term {
        self.renamed(|buffer, version| Quantity::Untraced { buffer, version, bytes: self.bytes as u8 }, self.bytes, 0)
    }

    /// Of so many of its bytes, from `start` on.
    fn part(&self, start: i128, bytes: i128) -> Term {
        self.renamed(|buffer, version| Quantity::Contents { buffer, version, bytes: bytes as u8 }, bytes, start)
    }

    fn renamed(&self, quantity: impl Fn(BufferId, Serial) -> Quantity, bytes: i128, start: i128) -> Term {
        let symbol = self.symbol.symbol().expect("a reading is of a symbol");
        let quantity = quantity(self.buffer, self.version);
        let name = match symbol.name {
            SymbolName::Havoc(_) => SymbolName::Havoc(quantity),
            SymbolName::OfThread(_) => SymbolName::OfThread(quantity),
            _ => SymbolName::Function(quantity),
        };
        let operands = [&[self.offset() + start], &self.symbol.operands()[1..]].concat();
        Term::apply(Symbol { name, range: Interval::signed(8 * bytes as u32), ..symbol }, &operands)
    }
}

impl Alternative {
    fn new(condition: Term, value: Term) -> Self {
        Self { condition, defined: Term::truth(true), value }
    }
}

impl<'a> Writers<'a> {
    /// `None` unless the term is a symbol for contents that can be traced.
    pub(super) fn reading(&self, term: &Term) -> Option<ContentsRead<'a>> {
        let symbol = term.symbol().filter(|symbol| matches!(symbol.instance, Instance::Event(_)))?;
        let Quantity::Contents { buffer, version, bytes } = symbol.name.quantity()? else { return None };
        let point = self.of.summary.versions.get(&version).filter(|_| self.sees_all_writes(buffer))?;
        let (counters, ids) = term.operands()[1..].split_at(point.counters.len());
        let own = ids_of(symbol.instance, &self.of.launch.ids);
        let ids = ids.iter().chain(own.bid.iter().chain(&own.tid).skip(ids.len()));
        let at = Execution::of_terms(&ids.chain(counters).cloned().collect_vec());
        let space = self.of.kernel.interface.buffer(buffer).space;
        Some(ContentsRead { symbol: term.clone(), buffer, version, space, point, at, bytes: bytes.into() })
    }

    /// Whether each write that can change the buffer is an event on it, in the writer's own block.
    pub(super) fn sees_all_writes(&self, buffer: BufferId) -> bool {
        let is_hidden = |access: &MemoryAccess| match access.buffer {
            Some(own) if own == buffer => access.rank.is_some() || access.footprint.texel().is_some(),
            Some(other) => self.of.launch.overlaps.may_share(&self.of.kernel.interface, buffer, other),
            None => true,
        };
        !self.writes().any(is_hidden)
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = &'a MemoryAccess> + use<'a> {
        self.of.summary.events.iter().filter_map(SummaryEvent::access).filter(|access| access.direction.writes())
    }

    /// The size of the narrowest store to the buffer, if that is less than `bytes` and divides it.
    pub(super) fn grain(&self, buffer: BufferId, bytes: i128) -> i128 {
        let sizes = self.writes().filter(|it| it.buffer == Some(buffer)).flat_map(|access| match &access.data {
            Data::Scalars(scalars) => scalars.iter().map(|(_, size)| i128::from(*size)).collect_vec(),
            _ => access.footprint.size().constant().into_iter().collect(),
        });
        sizes.filter(|size| *size > 0 && bytes % size == 0).min().unwrap_or(bytes.max(1))
    }

    /// The last one's condition is true.
    pub(super) fn alternatives(&mut self, reading: &ContentsRead, context: &Context) -> Vec<Alternative> {
        self.rely_on_lock_step(reading.space);
        let grain = self.grain(reading.buffer, reading.bytes);
        if grain < reading.bytes {
            let weight = 1 << (8 * grain);
            let low = reading.part(0, grain).modulo(&weight.into());
            return vec![Alternative::new(
                Term::truth(true),
                low + reading.part(grain, reading.bytes - grain) * weight,
            )];
        }
        let place = SoughtPlace { at: &reading.at, offset: reading.offset(), bytes: reading.bytes };
        let reach = context.range(place.offset) + Interval::new(0, place.bytes - 1);
        let stretches = self.stretches(reading.buffer, reading.point, reach);
        let mut alternatives = Vec::new();
        for rivals in stretches.chunk_by(|a, b| a.rank() == b.rank() && self.share_free_loop(*a, *b)).collect_vec() {
            let Some(writers) = self.sole_writers(rivals, &place, context) else {
                alternatives.push(Alternative::new(Term::truth(true), reading.untraced()));
                return alternatives;
            };
            let touches = writers.iter().map(|writer| context.simplify(&writer.meets(place.bytes))).collect_vec();
            let before = alternatives.len();
            for (index, writer) in writers.iter().enumerate().filter(|(index, _)| !touches[*index].is_false()) {
                let others = writers.iter().zip(&touches).enumerate().filter(|(other, _)| *other != index);
                let is_last =
                    Term::all(others.map(|(_, (other, touches))| touches.implies(&self.precedes(other, writer))));
                alternatives.extend(self.data_of(writer, place.bytes).into_iter().filter_map(|it| {
                    let condition = context.simplify(&it.condition.and(&is_last));
                    (!condition.is_false()).then_some(Alternative { condition, ..it })
                }));
            }
            let is_touched = Term::any(touches);
            if !is_touched.is_false() && !alternatives[before..].iter().any(|it| it.condition == is_touched) {
                alternatives.push(Alternative::new(is_touched, reading.untraced()));
            }
            if Term::any(alternatives.iter().map(|it| it.condition.clone())).is_true() {
                let last = alternatives.iter().position(|it| it.condition.is_true()).unwrap_or(alternatives.len() - 1);
                alternatives.truncate(last + 1);
                alternatives[last].condition = Term::truth(true);
                return alternatives;
            }
        }
        alternatives.push(Alternative::new(Term::truth(true), self.first_contents(reading)));
        alternatives
    }

    fn first_contents(&self, reading: &ContentsRead) -> Term {
        match self.of.kernel.interface.buffer(reading.buffer) {
            buffer if buffer.zeroed => 0.into(),
            buffer if buffer.space == Space::Global && buffer.contents.is_none() => {
                self.of.launch.initial_contents(reading.buffer, reading.bytes as u64, reading.offset())
            }
            _ => reading.untraced(),
        }
    }

    /// Where they do, their places in the code do not say which is later.
    pub(super) fn share_free_loop(&self, a: Stretch, b: Stretch) -> bool {
        let [own, theirs] = [a, b].map(|it| self.own_execution(it.event).counters);
        let common = own.iter().zip(&theirs).take_while(|(own, theirs)| own == theirs);
        common.skip(a.first_free()).any(|(counter, _)| counter.constant().is_none())
    }

    /// For each stretch that may touch the place, the one execution that can. `None` if that is not proved.
    fn sole_writers(
        &mut self,
        stretches: &[Stretch],
        place: &SoughtPlace,
        context: &Context,
    ) -> Option<Vec<FoundWriter>> {
        let mut writers = Vec::new();
        for &stretch in stretches {
            let (writer, is_only) = self.locate(stretch, place, context);
            let rivals = || context.conditions.and(&self.may_touch(stretch, place, Some(&writer.execution)));
            if !is_only {
                let rivals = rivals();
                self.proves("only one execution of a store touches a place", &rivals, Effort::ShortSmt).then_some(())?;
            }
            writers.extend(Some(writer).filter(|writer| !writer.happens.is_false()));
        }
        (writers.len() <= MOST_RIVALS).then_some(writers)
    }

    /// In lock step.
    fn precedes(&self, a: &FoundWriter, b: &FoundWriter) -> Term {
        let [own, theirs] = [a, b].map(|it| self.own_execution(it.stretch.event).counters);
        let common = own.iter().zip(&theirs).take_while(|(own, theirs)| own == theirs).count();
        let iterations = a.execution.counters.iter().cloned().zip(b.execution.counters.iter().cloned()).take(common);
        is_earlier(iterations, a.stretch.event < b.stretch.event)
    }

    /// What the writer puts at the place, by where in the store that lies.
    fn data_of(&self, writer: &FoundWriter, bytes: i128) -> Vec<Alternative> {
        let (event, access, own) = self.store(writer.stretch.event);
        if event.scope().is_some() || access.made_by != Scope::Thread {
            return Vec::new();
        }
        let mut view = writer.execution.view(&own);
        let bits = 8 * bytes as u32;
        let whole = |value: Term| vec![Alternative::new(writer.covers(bytes), value)];
        let launch = self.of.launch;
        let mut alternatives = match &access.data {
            Data::Unknown => Vec::new(),
            Data::Fill(byte) => whole(repeated(&view.apply(byte), bytes as u64).wrap(bits)),
            Data::Copy(from, offset) => {
                whole(launch.initial_contents(*from, bytes as u64, &(view.apply(offset) + &writer.start)))
            }
            Data::Snapshot { buffer, version, offset } => {
                let any = Term::variable(SymbolName::Place, Interval::ALL);
                let interface = &self.of.kernel.interface;
                let source = contents_symbol(launch, interface, (*buffer, *version), &own.counters, bytes as u64, &any);
                whole(view.apply(&source).substitute(&any, &(view.apply(offset) + &writer.start)))
            }
            Data::Scalars(scalars) => {
                let parts = positions(scalars).flat_map(|(position, value, size)| {
                    (0..i128::from(size) / bytes).map(move |part| (position, value, part * bytes))
                });
                let parts = parts
                    .map(|(position, value, start)| (writer.start.equals(&(position + start).into()), value, start));
                let part = |(is_there, value, start): (Term, &Term, i128)| {
                    let value = view.apply(value).div(&(1 << (8 * start)).into()).wrap(bits);
                    Alternative::new(writer.happens.and(&is_there), value)
                };
                parts.filter(|(is_there, ..)| !is_there.is_false()).map(part).collect()
            }
        };
        alternatives.iter_mut().for_each(|it| it.defined = view.apply(&access.is_defined));
        alternatives
    }
}
