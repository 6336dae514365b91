//! Loads and stores.

use super::clock::ProxyRole;
use super::machine::{Machine, StepOutcome, Stop};
use super::memory::{Cell, Definedness};
use super::{Purpose, Region, TraceAccess, TraceEvent, Undefined};
use crate::ir::{
    Access, BufferId, Direction, Flaw, Location, Scope, Site, Space, Value, natural_alignment, sign_extend,
};
use crate::launch::ThreadIds;

const NEAR: u64 = 1 << 40;

/// Where an access falls.
#[derive(Clone, Copy)]
pub struct Address {
    pub buffer: Option<BufferId>,
    pub offset: i64,
    pub region: Region,
    pub address: i64,
}

impl Machine<'_> {
    pub fn resolve(&mut self, pointer: Value, at: &Location) -> StepOutcome<Address> {
        let cell = self.get(pointer);
        let purpose =
            if self.program.offsets.is_wide_address(pointer) { Purpose::Address } else { Purpose::ShortAddress };
        self.check_use(cell, purpose, at)?;
        self.usable(pointer, at)?;
        let address = cell.bits as i64;
        let interface = &self.program.kernel.interface;
        // Arithmetic on the addresses of two buffers can move a pointer from one to the other, or lose its provenance.
        let is_near = |id: &BufferId| cell.bits.abs_diff(self.input.bases[id.index()]) < NEAR;
        let own = cell.provenance.buffer().filter(|id| interface.buffer(*id).address_bits < 64 || is_near(id));
        let nearby = || interface.buffer_ids().find(|id| is_near(id) && self.input.bases[id.index()] > NEAR);
        let Some(id) = own.or_else(nearby).or(cell.provenance.buffer()) else {
            return Ok(Address { buffer: None, offset: address, region: Region::Common, address });
        };
        if self.input.bases[id.index()] == 0 && interface.nullable_parameter(id).is_some() {
            return Err(self.leave_out(Undefined::NullAccess(at.clone())));
        }
        if cell.provenance.is_displaced && self.input.is_overlapped(id) {
            return Err(self.stall(|| format!("the pointer at {at} was moved between buffers that overlap")));
        }
        let place = self.place_in(id, cell.bits, cell.provenance.rank);
        place.ok_or_else(|| self.stall(|| format!("{at} names a block that the cluster does not have")))
    }

    /// `None` if the cluster has no block of that rank.
    pub fn place_in(&self, id: BufferId, pointer: u64, rank: Option<u8>) -> Option<Address> {
        let ids = self.ids();
        let geometry = &self.input.geometry;
        let buffer = self.program.kernel.interface.buffer(id);
        let offset = sign_extend(pointer.wrapping_sub(self.input.bases[id.index()]), buffer.address_bits);
        let owner = match (buffer.space, rank) {
            (Space::Private, _) => ids,
            (Space::Shared, None) => geometry.leader(Scope::Block, ids),
            (Space::Shared, Some(rank)) => ThreadIds { bid: geometry.block_at(rank.into(), ids)?, tid: [0; 3] },
            _ => geometry.leader(Scope::Device, ids),
        };
        let (region, address) = self.input.locate(id, owner, offset);
        Some(Address { buffer: Some(id), offset, region, address })
    }

    /// `None` if it is masked off.
    pub fn locate(&mut self, access: &Access, at: &Location) -> StepOutcome<Option<Address>> {
        if let Some(mask) = access.mask
            && self.decisive(mask, at)?.bits == 0
        {
            return Ok(None);
        }
        let place = self.resolve(access.pointer, at)?;
        let Some(texel) = access.texel else { return Ok(Some(place)) };
        let image = place.buffer.ok_or_else(|| self.stall(|| format!("the image at {at} is not known")))?;
        let mut coordinates = [0; 5];
        for (coordinate, value) in coordinates.iter_mut().zip(texel) {
            *coordinate = self.decisive(value, at)?.bits as i32;
        }
        Ok(Some(Address { region: Region::Texel(image, coordinates), offset: 0, address: 0, ..place }))
    }

    /// The event of an access, if it is wanted. The alignment is for one that states none.
    pub fn access_event(
        &mut self,
        site: Site,
        access: &Access,
        place: Address,
        (size, usual_alignment): (u64, u64),
        direction: Direction,
    ) -> Option<TraceEvent> {
        let texel =
            if let Region::Texel(_, coordinates) = place.region { Some(coordinates.map(i64::from)) } else { None };
        let extent = place.buffer.and_then(|buffer| self.sizes[buffer.index()]).filter(|_| texel.is_none());
        let is_outside =
            extent.is_some_and(|extent| place.offset < 0 || i128::from(place.offset) + i128::from(size) > extent);
        let space = place.buffer.map_or(Space::Global, |buffer| self.program.kernel.interface.buffer(buffer).space);
        let is_first_outside = is_outside && !std::mem::replace(&mut self.thread().has_strayed, true);
        let mut event = self.event(site, is_first_outside)?;
        let Address { buffer, offset, region, address } = place;
        let size = if texel.is_some() { 1 } else { size };
        let made_by = access.made_by;
        let bytes = Default::default();
        event.access = Some(TraceAccess {
            buffer,
            offset,
            region,
            address,
            size,
            direction,
            made_by,
            texel,
            swizzle: None,
            value: None,
            bytes,
            extent,
            alignment: access.alignment.map_or(usual_alignment, |bytes| self.get(bytes).bits),
            wrap: self.flaw_of(self.get(access.pointer)).filter(|it| it.flaw == Flaw::Wrapped).cloned().map(Box::new),
        });
        event.scope = access.atomic.map(|atomicity| atomicity.scope);
        event.stamp.space = Some(space);
        if space == Space::Shared && direction.writes() && !access.is_late {
            event.stamp.proxy = ProxyRole::PlainWrite;
        }
        Some(event)
    }

    /// Records an access of these values, which lie side by side.
    pub fn observe_values(
        &mut self,
        site: Site,
        access: &Access,
        place: Address,
        values: &[Value],
        direction: Direction,
    ) {
        let size = values.iter().map(|value| self.bytes(*value)).sum();
        let alignment = natural_alignment(self.program.kernel.type_of(values[0]));
        let Some(mut event) = self.access_event(site, access, place, (size, alignment), direction) else { return };
        // Poison may be any value, and so may be the one that wrapping gives.
        let first = values.first().filter(|value| self.get(**value).definedness != Definedness::Unknown);
        let value = first.map(|value| sign_extend(self.get(*value).bits, self.bits(*value)));
        let stored = values.iter().filter(|_| direction == Direction::Write).flat_map(|value| {
            let bits = self.get(*value).known();
            (0..self.bytes(*value)).map(move |index| bits.map(|bits| (bits >> (8 * index)) as u8))
        });
        event.access = event.access.map(|access| TraceAccess { value, bytes: stored.collect(), ..access });
        self.emit(event);
    }

    pub fn bytes(&self, value: Value) -> u64 {
        self.program.kernel.type_of(value).bytes()
    }

    pub fn load(&mut self, access: &Access, results: &[Value], site: Site, at: &Location) -> StepOutcome {
        // A sampled texel that is not known costs this one event, and not the rest of the thread.
        let is_sampled =
            access.texel.iter().flatten().any(|coordinate| self.get(*coordinate).definedness == Definedness::Unknown);
        self.has_dropped_events |= is_sampled;
        let place = if is_sampled { None } else { self.locate(access, at)? };
        let mut start = 0;
        for &result in results {
            let bytes = self.bytes(result);
            let cell = place.map_or(Cell::UNKNOWN, |place| self.read_memory(place, start, bytes, at));
            self.set(result, cell);
            start += bytes as i64;
        }
        let Some(place) = place else { return Ok(()) };
        access.atomic.inspect(|atomicity| self.acquire(place, *atomicity));
        self.observe_values(site, access, place, results, Direction::Read);
        self.give_way(access)
    }

    pub fn store(&mut self, access: &Access, values: &[Value], site: Site, at: &Location) -> StepOutcome {
        let Some(place) = self.locate(access, at)? else { return Ok(()) };
        self.observe_values(site, access, place, values, Direction::Write);
        let mut address = place.address;
        for &value in values {
            let cell = self.stored(value, access, place, at)?;
            self.memory.write(place.region, address, self.bytes(value), cell);
            address = address.wrapping_add(self.bytes(value) as i64);
        }
        access.atomic.inspect(|atomicity| self.release(place, *atomicity));
        if access.atomic.is_some() && self.schedule.interleaves { Err(Stop::Yield) } else { Ok(()) }
    }

    /// A value on its way into memory.
    pub fn stored(&mut self, value: Value, access: &Access, place: Address, at: &Location) -> StepOutcome<Cell> {
        let cell = self.handed_over(value, || self.program.offsets.leads_through(access.pointer));
        self.check_output(cell, place, at).map(|()| cell)
    }

    pub fn check_output(&mut self, cell: Cell, place: Address, at: &Location) -> StepOutcome {
        let space = place.buffer.map(|buffer| self.program.kernel.interface.buffer(buffer).space);
        if matches!(space, Some(Space::Shared | Space::Private)) {
            Ok(())
        } else {
            self.check_use(cell, Purpose::Output, at)
        }
    }

    /// A thread that reads an atomic over and over may be waiting for another.
    pub fn give_way(&mut self, access: &Access) -> StepOutcome {
        let is_repeated = self.thread().loops.last().is_some_and(|(_, counter)| *counter > 0);
        if access.atomic.is_some() && (is_repeated || self.schedule.interleaves) { Err(Stop::Yield) } else { Ok(()) }
    }
}
