//! The stores whose data a load can see.
//!
//! Claim: it sees no other. A store that is left out cannot touch the load's bytes before it, or is followed, wherever it
//! does, by one that covers them.

use super::Writers;
use super::context::Context;
use super::stretch::SoughtPlace;
use crate::solve::Effort;
use crate::term::{Bounds, Interval, Term};

#[derive(Default)]
pub struct Feeders {
    /// Indices of events.
    pub stores: Vec<usize>,
    /// The load may come before any store to its bytes.
    pub may_be_first: bool,
}

impl Writers<'_> {
    /// Of the event with this index. `None` unless it is a plain load from a buffer whose writes are all in sight.
    pub fn feeders(&mut self, index: usize) -> Option<Feeders> {
        let event = &self.of.summary.events[index];
        let access = event.access().filter(|access| access.atomic.is_none() && access.rank.is_none())?;
        let buffer = access.buffer.filter(|buffer| self.sees_all_writes(*buffer) && self.of.summary.is_in_lock_step)?;
        let size = access.footprint.size().constant()?;
        let Some(context) = Context::new(self.of.launch, self.of.launch.premises().and(&event.guard)) else {
            return Some(Feeders::default());
        };
        let at = self.own_execution(index);
        let bytes = self.grain(buffer, size);
        let mut feeders = Feeders::default();
        for piece in 0..size / bytes {
            let place = SoughtPlace { at: &at, offset: &(&access.offset + piece * bytes), bytes };
            let reach = context.range(place.offset) + Interval::new(0, bytes - 1);
            let stretches = self.stretches(buffer, event.point.as_ref()?, reach);
            let mut is_open = context.conditions.clone();
            let may_arise =
                |writers: &mut Self, case: &Term| !writers.proves("a load sees no such data", case, Effort::ShortSmt);
            let groups: Vec<_> =
                stretches.chunk_by(|a, b| a.rank() == b.rank() && self.share_free_loop(*a, *b)).collect();
            for rivals in groups {
                let mut covers = Vec::new();
                for &stretch in rivals {
                    self.rely_on_lock_step(stretch.space);
                    if may_arise(self, &is_open.and(&self.may_touch(stretch, &place, None))) {
                        feeders.stores.push(stretch.event);
                        let (writer, _) = self.locate(stretch, &place, &context);
                        let is_plain = self.store(stretch.event).1.atomic.is_none();
                        covers.extend(is_plain.then(|| context.simplify(&writer.covers(bytes))));
                    }
                }
                is_open = is_open.and(&!Term::any(covers));
            }
            feeders.may_be_first |= may_arise(self, &is_open);
        }
        Some(feeders)
    }
}
