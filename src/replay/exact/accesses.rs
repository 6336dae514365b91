//! The accesses of an exact run: each goes to the race detector, and memory keeps what is sure to be there.

use super::detector::{AccessKind, DetectedAccess};
use crate::ir::{Access, BufferId, Scope, Site, SiteRole, Sites, Space, Transfer, Value};
use crate::replay::Region;
use crate::replay::access::Address;
use crate::replay::machine::{Machine, StepOutcome};
use crate::replay::memory::Cell;
use crate::term::Interval;

/// A longer access is taken to be anywhere in its buffer.
const MOST_BYTES: u64 = 1 << 12;
/// In steps.
const COST_OF_ACCESS: u64 = 6;

impl Machine<'_> {
    pub(super) fn total_bytes(&self, values: &[Value]) -> u64 {
        values.iter().map(|value| self.bytes(*value)).sum()
    }

    pub(super) fn load_exactly(&mut self, access: &Access, results: &[Value], site: Site) -> StepOutcome {
        let place = self.touch(access, Some(self.total_bytes(results)), false, site)?;
        let is_plain = access.atomic.is_none() && self.is_surely_enabled(access);
        let place = place.filter(|place| is_plain && self.is_followed(place.buffer));
        let mut start = 0;
        for &result in results {
            let bytes = self.bytes(result);
            let read = |place: Address| self.memory.read(place.region, place.address.wrapping_add(start), bytes);
            let cell = place.map_or(Cell::UNKNOWN, read);
            if let Some(buffer) = place.and_then(|place| place.buffer).filter(|_| cell.known().is_some()) {
                let run = self.exact();
                run.was_believed[buffer.index()] |= run.setting.analysis.is_written(buffer);
            }
            self.set(result, cell);
            start += bytes as i64;
        }
        Ok(())
    }

    pub(super) fn store_exactly(&mut self, access: &Access, values: &[Value], site: Site) -> StepOutcome {
        let bytes = self.total_bytes(values);
        if access.atomic.is_some() || !self.is_surely_enabled(access) || self.thread().speculation.is_active() {
            return self.overwrite_exactly(access, Some(bytes), site);
        }
        let Some(place) = self.touch(access, Some(bytes), true, site)?.filter(|it| self.is_followed(it.buffer)) else {
            return Ok(());
        };
        let mut address = place.address;
        for &value in values {
            // The bytes of an address depend on where its buffer lies.
            let cell = Some(self.get(value)).filter(|cell| cell.provenance.buffer().is_none());
            self.memory.write(place.region, address, self.bytes(value), cell.unwrap_or(Cell::UNKNOWN));
            address = address.wrapping_add(self.bytes(value) as i64);
        }
        Ok(())
    }

    /// A write that may happen, of anything.
    pub(super) fn overwrite_exactly(&mut self, access: &Access, bytes: Option<u64>, site: Site) -> StepOutcome {
        let place = self.touch(access, bytes, true, site)?.filter(|place| self.is_followed(place.buffer));
        if let Some((place, bytes)) = place.zip(bytes)
            && self.memory.forget(place.region, place.address, bytes)
        {
            self.thread().speculation.note_change();
        }
        Ok(())
    }

    pub(super) fn copy_exactly(&mut self, transfer: &Transfer, sites: Sites) -> StepOutcome {
        if let Some(from) = &transfer.from {
            self.touch(&from.access, self.get(from.length).known(), false, sites[SiteRole::Source])?;
        }
        let Some(to) = &transfer.to else { return Ok(()) };
        self.overwrite_exactly(&to.access, self.get(to.length).known(), sites[SiteRole::Main])
    }

    fn is_surely_enabled(&self, access: &Access) -> bool {
        access.mask.is_none_or(|mask| self.get(mask).known() == Some(1))
    }

    /// Whether memory says what the buffer holds. Blocks that do not run may write global memory.
    fn is_followed(&self, buffer: Option<BufferId>) -> bool {
        let (Some(buffer), Some(run)) = (buffer, &self.exact) else { return false };
        let analysis = run.setting.analysis;
        let is_own = matches!(self.program.kernel.interface.buffer(buffer).space, Space::Shared | Space::Private);
        analysis.relevance.consulted.includes(buffer)
            && (!analysis.is_written(buffer) || is_own && run.is_trusted[buffer.index()])
    }

    /// Records an access that may happen. `None` if it does not, or if it is not known where.
    fn touch(&mut self, access: &Access, bytes: Option<u64>, writes: bool, site: Site) -> StepOutcome<Option<Address>> {
        if bytes == Some(0) || access.mask.is_some_and(|mask| self.get(mask).known() == Some(0)) {
            return Ok(None);
        }
        self.steps += COST_OF_ACCESS + bytes.unwrap_or(0).min(MOST_BYTES) / 4;
        let pointer = self.get(access.pointer);
        let is_plain = access.texel.is_none() && access.made_by == Scope::Thread && pointer.known().is_some();
        let placed = pointer.provenance.buffer().zip(bytes.filter(|bytes| is_plain && *bytes <= MOST_BYTES));
        let Some((buffer, bytes)) = placed else { return self.touch_anywhere(writes, site).map(|()| None) };
        let place = self.place_in(buffer, pointer.bits, None).expect("the thread's own block exists");
        let offsets = &mut self.exact().findings.offsets[site.index()];
        let offset = Interval::point(place.offset.into());
        *offsets = Some(offsets.map_or(offset, |others| others.hull(offset)));
        self.detect(access, place.region, place.address, bytes, writes);
        Ok(Some(place))
    }

    fn touch_anywhere(&mut self, writes: bool, site: Site) -> StepOutcome {
        let kernel = self.program.kernel;
        let run = self.exact();
        run.findings.offsets[site.index()] = Some(Interval::ALL);
        let Some(buffers) = run.setting.targets[site.index()].buffers() else {
            return Err(self.abandon("a pointer may point anywhere"));
        };
        let matters = |buffer: &&BufferId| writes || kernel.interface.buffer(**buffer).space != Space::Private;
        buffers.iter().filter(matters).for_each(|buffer| run.give_up_on(*buffer));
        Ok(())
    }

    fn detect(&mut self, access: &Access, region: Region, address: i64, bytes: u64, writes: bool) {
        let (Region::Buffer(buffer, _), Some(run)) = (region, &mut self.exact) else { return };
        let interface = &self.program.kernel.interface;
        let space = interface.buffer(buffer).space;
        if space == Space::Private || !run.setting.analysis.is_written(buffer) || run.findings.may_race[buffer.index()]
        {
            return;
        }
        let widest = if run.setting.is_whole_launch && space != Space::Shared { Scope::Device } else { Scope::Block };
        let kind = match (access.atomic.is_some_and(|atomicity| atomicity.scope >= widest), writes) {
            (true, _) => AccessKind::Atomic,
            (false, true) => AccessKind::Write,
            (false, false) => AccessKind::Read,
        };
        let thread = &self.threads[self.current];
        // Where a block is one program, the elements of one store count as different threads.
        let tensor = thread.each_started_at.filter(|_| interface.launch.programs && writes);
        let detected = DetectedAccess { actor: thread.actor, time: thread.time, tensor, kind };
        if !run
            .detector
            .is_ordered(region, address, bytes, detected, |actor, time| thread.clocks.knows(space, actor, time))
        {
            run.give_up_on(buffer);
        }
    }
}
