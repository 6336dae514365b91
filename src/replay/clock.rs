//! Vector clocks. An actor is a thread, or a stream of asynchronous copies.

use std::sync::Arc;

use crate::ir::{Space, Spaces};

const SPACES: [Space; 3] = [Space::Shared, Space::Global, Space::Image];
/// One more vector tells of the writes to shared memory that a proxy fence has followed.
const FENCED: usize = SPACES.len();

/// For each kind of memory and each actor, the latest time that is known to lie in the past.
///
/// The threads that leave a barrier share one vector, so the next barrier has next to nothing to join.
#[derive(Clone, Default)]
pub struct Clocks([Option<Arc<Vec<u32>>>; 4]);

/// When an event took place.
#[derive(Clone)]
pub struct Stamp {
    pub actor: usize,
    pub time: u32,
    pub clocks: Clocks,
    /// `None` for an event that touches no memory.
    pub space: Option<Space>,
    pub proxy: ProxyRole,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ProxyRole {
    #[default]
    None,
    /// To shared memory.
    PlainWrite,
    Proxied,
}

impl Clocks {
    fn covered(spaces: Spaces) -> impl Iterator<Item = usize> {
        (0..SPACES.len()).filter(move |index| spaces.covers(SPACES[*index]))
    }

    fn passed_on(spaces: Spaces) -> impl Iterator<Item = usize> {
        Self::covered(spaces).chain(spaces.shared.then_some(FENCED))
    }

    /// Of the clocks of a thread that knows its own past.
    pub fn fence_proxies(&mut self) {
        self.0[FENCED] = self.0[0].clone();
    }

    fn time(&self, index: usize, actor: usize) -> u32 {
        self.0[index].as_ref().and_then(|times| times.get(actor)).copied().unwrap_or(0)
    }

    /// Whether that time of the actor lies in the past, for this kind of memory.
    pub fn knows(&self, space: Space, actor: usize, time: u32) -> bool {
        SPACES.iter().position(|it| *it == space).is_some_and(|index| self.time(index, actor) >= time)
    }

    /// Whether it is nowhere earlier than the other, for some kind of memory of which that knows anything.
    pub fn has_seen(&self, other: &Clocks) -> bool {
        let covers = |index: usize, times: &Arc<Vec<u32>>| {
            let is_same = self.0[index].as_ref().is_some_and(|own| Arc::ptr_eq(own, times));
            is_same || (0..times.len()).all(|actor| self.time(index, actor) >= times[actor])
        };
        (0..SPACES.len()).any(|index| other.0[index].as_ref().is_some_and(|times| covers(index, times)))
    }

    pub fn advance(&mut self, spaces: Spaces, actor: usize, time: u32) {
        for index in Self::covered(spaces) {
            if self.time(index, actor) < time {
                let times = Arc::make_mut(self.0[index].get_or_insert_default());
                times.resize(times.len().max(actor + 1), 0);
                times[actor] = time;
            }
        }
    }

    pub fn join(&mut self, spaces: Spaces, other: &Clocks) {
        for index in Self::passed_on(spaces) {
            match (&mut self.0[index], &other.0[index]) {
                (Some(own), Some(theirs)) if !Arc::ptr_eq(own, theirs) => {
                    let own = Arc::make_mut(own);
                    own.resize(own.len().max(theirs.len()), 0);
                    own.iter_mut().zip(theirs.iter()).for_each(|(own, theirs)| *own = (*own).max(*theirs));
                }
                (own @ None, theirs) => own.clone_from(theirs),
                _ => {}
            }
        }
    }

    /// Takes over clocks that are known to be no earlier.
    pub fn replace(&mut self, spaces: Spaces, later: &Clocks) {
        Self::passed_on(spaces).for_each(|index| self.0[index].clone_from(&later.0[index]));
    }

    pub fn is_same(&self, other: &Clocks) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr))
    }
}

impl Stamp {
    /// Nothing but a proxy fence puts it before the other.
    pub fn needs_fence_before(&self, other: &Stamp) -> bool {
        (self.proxy, other.proxy) == (ProxyRole::PlainWrite, ProxyRole::Proxied)
    }

    pub fn precedes(&self, other: &Stamp) -> bool {
        if self.needs_fence_before(other) {
            return other.clocks.time(FENCED, self.actor) >= self.time;
        }
        let space =
            self.space.or(other.space).map(|space| if space == Space::Constant { Space::Global } else { space });
        let mut relevant = (0..SPACES.len()).filter(|index| space.is_none_or(|space| SPACES[*index] == space));
        relevant.any(|index| other.clocks.time(index, self.actor) >= self.time)
    }
}
