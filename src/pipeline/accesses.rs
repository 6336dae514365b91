//! Accesses to shared memory: each must have heard of all that it conflicts with.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Doubt;
use super::knowledge::strike;

use super::state::SharedPlace;
use super::steps::{Explorer, Stepped, Suspension};
use super::values::{Numeral, case_of};
use crate::analysis::BufferSet;
use crate::ir::*;
use crate::term::{Interval, Role};

/// Accesses are listed under each piece of this many bytes that they touch.
const PIECE: i64 = 64;
/// No shared memory is larger, so all offsets beyond it count as one.
const FURTHEST: i64 = 1 << 19;

/// All that the events with one name have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AccessName {
    /// A thread.
    author: usize,
    start: SharedPlace,
    end: i64,
    writes: bool,
    /// With all threads that can get at the place.
    is_atomic: bool,
    is_proxied: bool,
    is_of_object: bool,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ending {
    Now,
    Group(Queue),
    Object(SharedPlace),
}

#[derive(Default)]
pub struct AccessTable {
    names: IndexSet<AccessName, FxBuildHasher>,
    conflicts: Vec<Vec<usize>>,
    by_piece: FxHashMap<SharedPlace, Vec<usize>>,
}

impl AccessName {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.start.offset < other.end
            && other.start.offset < self.end
            && (self.writes || other.writes)
            && !(self.is_atomic && other.is_atomic && self.is_of_object == other.is_of_object)
    }

    /// A proxy fence must come between it and a later access through the async proxy.
    fn needs_fence(&self) -> bool {
        self.writes && self.ending == Ending::Now && !self.is_of_object
    }
}

impl AccessTable {
    fn intern(&mut self, name: AccessName) -> usize {
        let (id, is_new) = self.names.insert_full(name);
        if is_new {
            let name = &self.names[id];
            let mut near = Vec::new();
            for offset in name.start.offset.div_euclid(PIECE)..=(name.end - 1).div_euclid(PIECE) {
                let listed = self.by_piece.entry(SharedPlace { offset, ..name.start }).or_default();
                listed.push(id);
                near.extend(listed.iter().filter(|other| name.conflicts_with(&self.names[**other])));
            }
            let near: Vec<usize> = near.into_iter().unique().collect();
            near.iter().filter(|other| **other != id).for_each(|other| self.conflicts[*other].push(id));
            self.conflicts.push(near);
        }
        id
    }
}

impl Explorer<'_> {
    fn own_rank(&self) -> u32 {
        self.current as u32 / self.geometry.threads_per_block()
    }

    pub fn object_at(&mut self, address: Value) -> Stepped<SharedPlace> {
        let pointer = self.get(address);
        let interface = &self.program.kernel.interface;
        let is_sure = |buffer: BufferId| {
            interface.buffer(buffer).space == Space::Shared && !self.analysis.distances.may_leave(address, buffer)
        };
        let Some((buffer, rank)) = pointer.base.filter(|base| is_sure(base.0)) else {
            return Err(self.doubt(Doubt::UnknownValue));
        };
        let bits = interface.buffer(buffer).address_bits;
        let offset = sign_extend(self.settled(&pointer.number)? & mask(bits), bits);
        Ok(SharedPlace { rank: rank.unwrap_or(self.own_rank()), buffer, offset })
    }

    pub fn touch_object(
        &mut self,
        start: SharedPlace,
        object: &ObjectAccess,
        ending: Ending,
        site: Site,
    ) -> Stepped<usize> {
        self.note_offsets(site, Interval::point(start.offset.into()));
        self.happen(AccessName {
            author: self.current,
            start,
            end: start.offset.saturating_add(ObjectAccess::BYTES as i64),
            writes: object.direction.writes(),
            is_atomic: object.access.atomic.is_some(),
            is_proxied: false,
            is_of_object: true,
            ending,
        })
    }

    pub fn note_offsets(&mut self, site: Site, range: Interval) {
        let offsets = &mut self.findings.offsets[site.index()];
        *offsets = Some(offsets.map_or(range, |others| others.hull(range)));
    }

    /// It covers all the bytes that the access may touch. `None` if those are not in shared memory, or not known.
    fn name(
        &mut self,
        access: &Access,
        length: Numeral,
        direction: Direction,
        site: Site,
    ) -> Stepped<Option<AccessName>> {
        let interface = &self.program.kernel.interface;
        let anywhere = BufferSet::anywhere();
        let may_stray = interface.buffer_ids().any(|buffer| {
            self.analysis.points_to.at(access.pointer).includes(buffer)
                && self.analysis.distances.may_leave(access.pointer, buffer)
        });
        let targets = if may_stray { &anywhere } else { self.analysis.points_to.at(access.pointer) };
        let is_idle = length == Numeral::Known(0) || !targets.may_be_in(interface, Space::Shared);
        if is_idle || access.mask.is_some_and(|mask| self.get(mask).known() == Some(0)) {
            return Ok(None);
        }
        let mut pointer = self.get(access.pointer);
        // With a distance between buffers in it, the base does not say where it points.
        pointer.base = pointer.base.filter(|_| !may_stray);
        let Some((buffer, rank)) = pointer.base.filter(|base| interface.buffer(base.0).space == Space::Shared) else {
            let is_meant = |buffer: &BufferId| pointer.base.is_none() && targets.includes(*buffer);
            interface.buffer_ids().filter(is_meant).for_each(|buffer| self.findings.may_race[buffer.index()] = true);
            self.note_offsets(site, Interval::ALL);
            let may_clobber =
                direction.writes() && self.state.control.objects.keys().any(|place| is_meant(&place.buffer));
            return if may_clobber { Err(self.doubt(Doubt::UnknownValue)) } else { Ok(None) };
        };
        if let Numeral::Symbolic(offset) = &pointer.number
            && let Some(case) = case_of(offset, &self.bounds).filter(|case| case.mentions(Role::Carried))
        {
            return Err(Suspension::Undecided(case));
        }
        let offsets = self.range_of(&pointer.number, interface.buffer(buffer).address_bits);
        self.note_offsets(site, offsets.map_or(Interval::ALL, |(low, high)| Interval::new(low.into(), high.into())));
        let (low, high) = offsets.unwrap_or((-1, FURTHEST));
        let longest = self.range_of(&length, 64).filter(|(shortest, _)| *shortest >= 0).map_or(i64::MAX, |it| it.1);
        let widest = if self.geometry.blocks_per_cluster() > 1 { Scope::Cluster } else { Scope::Block };
        Ok(Some(AccessName {
            author: self.current,
            start: SharedPlace { rank: rank.unwrap_or(self.own_rank()), buffer, offset: low.clamp(-1, FURTHEST) },
            end: high.saturating_add(longest).clamp(0, FURTHEST + 1),
            writes: direction.writes(),
            is_atomic: access.atomic.is_some_and(|atomicity| atomicity.scope >= widest),
            is_proxied: false,
            is_of_object: false,
            ending: Ending::Now,
        }))
    }

    fn happen(&mut self, name: AccessName) -> Stepped<usize> {
        let id = self.accesses.intern(name);
        let AccessTable { names, conflicts, .. } = &self.accesses;
        let name = &names[id];
        let own = &self.state.control.threads[self.current].unheard;
        let is_unheard = |other: &&usize| {
            own.accesses.contains(**other)
                || own.products.contains(**other)
                || name.is_proxied && own.unfenced.contains(**other)
        };
        let rivals = conflicts[id].iter().filter(is_unheard).map(|other| &names[*other]);
        let rival = rivals
            .max_by_key(|rival| rival.is_of_object)
            .map(|rival| (rival.author, rival.is_of_object || name.is_of_object));
        let buffer = name.start.buffer;
        let is_over = name.ending == Ending::Now;
        let needs_fence = name.needs_fence();
        if name.writes && !name.is_of_object {
            let covered = SharedPlace { offset: name.start.offset - ObjectAccess::BYTES as i64 + 1, ..name.start }
                ..SharedPlace { offset: name.end, ..name.start };
            self.state.control.objects.retain(|place, _| !covered.contains(place));
        }
        let is_product = name.ending == Ending::Group(Queue::Matrix) && !name.writes;
        self.steps += (conflicts[id].len() + self.ids.len()) as u64 / 16;
        if let Some((author, is_on_object)) = rival {
            if !std::mem::replace(&mut self.findings.may_race[buffer.index()], true) {
                self.suspect(Some(author));
            }
            if is_on_object {
                return Err(self.doubt(Doubt::Uninitialised));
            }
        }
        for holder in self.state.control.holders() {
            if is_product { &mut holder.products } else { &mut holder.accesses }.grow_and_insert(id);
            if needs_fence {
                holder.unfenced.grow_and_insert(id);
            }
        }
        if is_over {
            self.thread().unheard.accesses.remove(id);
        }
        Ok(id)
    }

    pub fn touch_now(&mut self, access: &Access, length: Numeral, direction: Direction, site: Site) -> Stepped {
        self.name(access, length, direction, site)?.map_or(Ok(()), |name| self.happen(name).map(drop))
    }

    pub fn transfer(&mut self, transfer: &Transfer, sites: Sites) -> Stepped {
        let ending = match transfer.completion {
            Completion::Now => Ending::Now,
            Completion::Group(queue) => Ending::Group(queue),
            Completion::Mbarrier(address) => Ending::Object(self.object_at(address)?),
            Completion::Token(_) => return Err(self.doubt(Doubt::Operation)),
        };
        let mut names = Vec::new();
        for (side, direction, role) in
            [(&transfer.from, Direction::Read, SiteRole::Source), (&transfer.to, Direction::Write, SiteRole::Main)]
        {
            let Some(CopySide { access, length }) = side else { continue };
            let length = self.get(*length);
            let length = if length.base.is_some() { Numeral::Unknown } else { length.number };
            let name = self.name(access, length, direction, sites[role])?;
            names.extend(name.map(|name| AccessName { ending, is_proxied: transfer.is_proxied, ..name }));
        }
        if let Ending::Object(place) = ending {
            let side = transfer.to.as_ref().or(transfer.from.as_ref()).filter(|side| side.access.mask.is_none());
            let (Some(side), Some(object)) = (side, transfer.object_access()) else {
                return Err(self.doubt(Doubt::Operation));
            };
            let bytes = self.demand(side.length)?;
            let mut landed = vec![self.touch_object(place, &object, ending, sites[SiteRole::Mbarrier])?];
            for name in names {
                landed.push(self.happen(name)?);
            }
            return self.land(place, &landed, bytes as i64);
        }
        for name in names {
            let id = self.happen(name)?;
            if let Ending::Group(queue) = ending {
                let groups = &mut self.thread().groups[queue as usize];
                groups.iter_mut().for_each(|group| group.retain(|old| *old != id));
                groups.resize(groups.len().max(1), Vec::new());
                groups.last_mut().into_iter().for_each(|open| open.push(id));
            }
        }
        Ok(())
    }

    /// Empty groups at the old end bear on no wait, and would keep states from repeating.
    pub fn commit(&mut self, queue: Queue) {
        let groups = &mut self.thread().groups[queue as usize];
        groups.push(Vec::new());
        groups.drain(..groups.iter().take_while(|group| group.is_empty()).count());
    }

    pub fn wait(&mut self, wait: Wait) -> Stepped {
        let thread = &mut self.state.control.threads[self.current];
        match wait {
            Wait::Groups { queue, keep, reads_only } => {
                let groups = &mut thread.groups[queue as usize];
                let ended = groups.len().saturating_sub(keep as usize + 1);
                for group in &mut groups[..ended] {
                    let over = group.extract_if(.., |id| !(reads_only && self.accesses.names[*id].writes));
                    for id in over {
                        strike(&mut thread.unheard.accesses, id);
                        strike(&mut thread.unheard.products, id);
                    }
                }
            }
            Wait::Proxy => thread.unheard.fence_proxies(),
            Wait::Token(_) => return Err(self.doubt(Doubt::Operation)),
        }
        Ok(())
    }
}
