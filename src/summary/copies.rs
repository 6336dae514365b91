//! Copies. An asynchronous one takes part in every phase that begins before its thread has waited for it.

use super::effects::Located;
use super::memory::Source;
use super::phases::{Origin, tidy};
use super::plan::Plan;
use super::walk::Walker;
use super::word::Word;
use super::{Data, Detail, Ending, Event};
use crate::ir::{Completion, ObjectAccess, Queue, Scope, Sign, Space, Transfer, Value, Wait};
use crate::model::Sites;
use crate::term::{Rewriter, Term};

/// What a thread counts about its copies.
#[derive(Clone, Copy)]
enum Tally {
    Committed(Queue),
    /// At least this many groups are over; or their reads are.
    Done(Queue, bool),
    /// Tokens are numbered from 1 as copies take them.
    Tokens,
    /// How many of the newest tokens may not have been waited for.
    Outstanding,
}

impl Tally {
    const COUNT: usize = 8;
    /// In the order of their indices.
    const DONE: [Self; 4] = [
        Self::Done(Queue::Copy, false),
        Self::Done(Queue::Copy, true),
        Self::Done(Queue::Bulk, false),
        Self::Done(Queue::Bulk, true),
    ];

    fn index(self) -> usize {
        match self {
            Self::Committed(queue) => queue as usize,
            Self::Done(queue, reads_only) => 2 + 2 * queue as usize + usize::from(reads_only),
            Self::Tokens => 6,
            Self::Outstanding => 7,
        }
    }
}

pub fn tallies(plan: &Plan) -> Vec<Word> {
    vec![Word::constant(64, 0); if plan.whole.has_copies { Tally::COUNT } else { 0 }]
}

/// An asynchronous access.
pub struct Flight {
    event: usize,
    end: End,
}

#[derive(Clone)]
enum End {
    /// When this tally passes this number.
    Group(Tally, Term),
    Token(Term),
    Unknown,
}

/// A barrier, as the copies that are under way see it.
pub struct Passage {
    origin: Origin,
    channels: Vec<usize>,
    /// How many events precede it.
    position: usize,
    counters: Vec<Term>,
    tallies: Vec<Word>,
}

impl Walker<'_> {
    fn tally(&self, tally: Tally) -> Term {
        self.state.tallies.get(tally.index()).map_or_else(|| 0.into(), |word| word.read(Sign::Signed, &self.knowledge))
    }

    /// No run is long enough for a tally to wrap.
    fn set(&mut self, tally: Tally, value: Term, from: Tally) {
        self.state.tallies[tally.index()] =
            Word::exactly(Sign::Signed, 64, value).after([&self.state.tallies[from.index()]]);
    }

    pub fn awaited(&self) -> Term {
        self.tally(Tally::Tokens) - self.tally(Tally::Outstanding)
    }

    pub fn completed(&self) -> Vec<Term> {
        Tally::DONE.iter().filter(|_| self.plan.whole.has_copies).map(|tally| self.tally(*tally)).collect()
    }

    pub fn token(&mut self, result: Value) -> Word {
        self.spare_tokens += 1;
        Word::exactly(Sign::Signed, self.kernel.type_of(result).bits(), self.tally(Tally::Tokens) + 1)
    }

    pub fn commit(&mut self, queue: Queue) {
        let committed = Tally::Committed(queue);
        self.set(committed, self.tally(committed) + 1, committed);
    }

    pub fn wait(&mut self, wait: Wait) {
        match wait {
            Wait::Groups { queue, keep, reads_only } => {
                let done = self.tally(Tally::Committed(queue)) - i128::from(keep);
                for of_reads in [true, reads_only] {
                    self.set(Tally::Done(queue, of_reads), done.clone(), Tally::Committed(queue));
                }
            }
            Wait::Token(token) => {
                let is_oldest = self.word(token).canonical(&self.knowledge).equals(&(self.awaited() + 1));
                let outstanding = self.tally(Tally::Outstanding);
                let ends = is_oldest.and(&(&outstanding - 1).non_negative());
                self.set(Tally::Outstanding, outstanding - ends.select(&1.into(), &0.into()), Tally::Outstanding);
            }
        }
    }

    /// Records the access to a barrier object, if there is one.
    pub fn touch_object(&mut self, object: Option<ObjectAccess>, sites: Sites) {
        let Some(ObjectAccess { access, reads, writes }) = object else { return };
        let located = self.locate(&access, Word::constant(64, ObjectAccess::BYTES.into()));
        self.record_access(sites.last(), &access, &located, [reads, writes], Data::Unknown);
    }

    pub fn transfer(&mut self, sites: Sites, transfer: &Transfer) {
        let first = self.summary.events.len();
        self.touch_object(transfer.object_access(), sites);
        self.flights.extend((first..self.summary.events.len()).map(|event| Flight { event, end: End::Unknown }));
        let [from, to] = [&transfer.from, &transfer.to]
            .map(|span| span.as_ref().map(|span| (&span.access, self.locate(&span.access, self.word(span.length)))));
        let source = match (&from, &to) {
            (None, _) => transfer.fill.map_or(Source::Unknown, |fill| Source::Fill(self.word(fill))),
            (Some((_, from)), Some((_, to))) => self.copied(from, to).unwrap_or(Source::Unknown),
            _ => Source::Unknown,
        };
        let data = match &source {
            Source::Fill(byte) => Data::Fill(byte.canonical(&self.knowledge)),
            Source::Copy(buffer, offset) => Data::Copy(*buffer, offset.clone()),
            _ => Data::Unknown,
        };
        let token =
            if let Completion::Token(token) = transfer.completion { Some(self.take_token(token)) } else { None };
        let sides = from.iter().map(|side| (side, false)).chain(to.iter().map(|side| (side, true)));
        for (index, ((access, located), writes)) in sides.enumerate() {
            let first = self.summary.events.len();
            self.record_access(sites.nth(index), access, located, [!writes, writes], data.clone());
            let end = match transfer.completion {
                Completion::Now => continue,
                Completion::Group(queue) => {
                    End::Group(Tally::Done(queue, !writes), self.tally(Tally::Committed(queue)))
                }
                _ => token.clone().flatten().map_or(End::Unknown, End::Token),
            };
            self.flights.extend((first..self.summary.events.len()).map(|event| Flight { event, end: end.clone() }));
        }
        if let Some((access, located)) = &to {
            let is_plain =
                transfer.completion == Completion::Now && access.made_by == Scope::Thread && access.atomic.is_none();
            self.overwrite(located, 0, &located.size, if is_plain { &source } else { &Source::Unknown });
        }
    }

    fn copied(&self, from: &Located, to: &Located) -> Option<Source> {
        let [place] = &from.places[..] else { return None };
        let buffer = place.buffer.filter(|buffer| !self.plan.written[buffer.index()])?;
        let is_global = matches!(self.kernel.interface.buffer(buffer).space, Space::Global | Space::Constant);
        (is_global && from.size == to.size && from.is_active == to.is_active)
            .then(|| Source::Copy(buffer, place.offset.clone()))
    }

    /// `None` unless the token is known to be new, or to be one that is still outstanding.
    fn take_token(&mut self, token: Value) -> Option<Term> {
        let token = self.word(token).canonical(&self.knowledge);
        let is_new = token.equals(&(self.tally(Tally::Tokens) + 1));
        let is_tracked = std::mem::take(&mut self.spare_tokens) <= 1;
        for tally in [Tally::Tokens, Tally::Outstanding] {
            self.set(tally, self.tally(tally) + is_new.select(&1.into(), &0.into()), tally);
        }
        // One that has been waited for already would make the copy look finished.
        let never = Term::from(1 << 100);
        is_tracked.then(|| self.awaited().below(&token).select(&token, &never))
    }

    pub fn pass(&mut self, origin: Origin, channels: Vec<usize>) {
        if self.plan.whole.has_copies {
            let (position, counters, tallies) =
                (self.summary.events.len(), self.counters.clone(), self.state.tallies.clone());
            self.passages.push(Passage {
                origin: origin.only_if(self.state.path.guard()),
                channels,
                position,
                counters,
                tallies,
            });
        }
    }

    /// Adds to each asynchronous access the phases that it may last into.
    pub fn land_flights(&mut self) {
        let passages = std::mem::take(&mut self.passages);
        for Flight { event: index, end } in std::mem::take(&mut self.flights) {
            let mut event = self.summary.events[index].clone();
            for passage in &passages {
                let origin = self.outlasted(&event, index, &end, passage);
                for &channel in &passage.channels {
                    event.phases[channel] = tidy(event.phases[channel].iter().cloned().chain([origin.clone()]));
                }
            }
            if let Detail::Access(touch) = &mut event.detail {
                touch.ending = Some(Ending::Other);
                match end {
                    End::Group(done, group) => {
                        touch.ending = Some(Ending::Group(done.index() - Tally::DONE[0].index(), group));
                    }
                    End::Token(token) => touch.token = Some(token),
                    End::Unknown => {}
                }
            }
            self.summary.events[index] = event;
        }
    }

    /// The barrier, in some iteration in which it comes after the event's start and before its end.
    fn outlasted(&mut self, event: &Event, position: usize, end: &End, passage: &Passage) -> Origin {
        let symbolic = passage.counters.iter().filter(|counter| counter.constant().is_none());
        let pairs: Vec<_> = symbolic.map(|counter| (counter.clone(), self.choice(counter.range()))).collect();
        let mut rewriter = Rewriter::of(pairs);
        let mut tally = |tally: Tally| {
            let word = passage.tallies[tally.index()].mapped(&mut |term| rewriter.apply(term));
            word.read(Sign::Signed, &self.knowledge)
        };
        let is_under_way = match end {
            End::Group(done, group) => tally(*done).at_most(group),
            End::Token(token) => (tally(Tally::Tokens) - tally(Tally::Outstanding)).below(token),
            End::Unknown => Term::truth(true),
        };
        let shared: Vec<_> = event.counters.iter().zip(&passage.counters).take_while(|(a, b)| a == b).collect();
        let is_later = shared.iter().rev().fold(Term::truth(position < passage.position), |in_same, (own, _)| {
            let other = rewriter.apply(own);
            own.at_most(&other).and(&own.below(&other).or(&in_same))
        });
        passage.origin.mapped(&mut |term| rewriter.apply(term)).only_if(&is_later.and(&is_under_way))
    }
}
