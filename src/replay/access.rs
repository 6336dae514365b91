//! Loads and stores.

use super::machine::{Machine, Step, Stop};
use super::memory::{Cell, Doubt};
use super::{Region, Seen, Touch, Void};
use crate::ir::{Access, BufferId, Location, Scope, Space, Value, sign_extend};
use crate::model::{Site, SiteKind};

const NEAR: u64 = 1 << 40;

/// Where an access falls.
#[derive(Clone, Copy)]
pub struct Spot {
    pub buffer: Option<BufferId>,
    pub offset: i64,
    pub region: Region,
    pub address: i64,
}

impl Machine<'_> {
    pub fn spot(&mut self, pointer: Value, at: &Location) -> Step<Spot> {
        let (cell, ids, shape) = (self.decisive(pointer, at)?, self.ids(), &self.input.shape);
        let address = cell.bits as i64;
        let interface = &self.program.kernel.interface;
        // Arithmetic on the addresses of two buffers can move a pointer from one to the other, or lose its origin.
        let is_near = |id: &BufferId| cell.bits.abs_diff(self.input.bases[id.index()]) < NEAR;
        let own = cell.origin.buffer().filter(|id| interface.buffer(*id).address_bits < 64 || is_near(id));
        let nearby = || interface.buffer_ids().find(|id| is_near(id) && self.input.bases[id.index()] > NEAR);
        let Some(id) = own.or_else(nearby).or(cell.origin.buffer()) else {
            return Ok(Spot { buffer: None, offset: address, region: Region::Common, address });
        };
        if self.input.bases[id.index()] == 0 && interface.nullable_parameter(id).is_some() {
            return Err(self.leave_out(Void::NullAccess(at.clone())));
        }
        let (buffer, base) = (self.program.kernel.interface.buffer(id), self.input.bases[id.index()]);
        let offset = sign_extend(cell.bits.wrapping_sub(base), buffer.address_bits);
        let owner = match (buffer.space, cell.origin.rank) {
            _ if self.input.overlapping.contains(&id) => {
                return Ok(Spot {
                    buffer: Some(id),
                    offset,
                    region: Region::Common,
                    address: offset.wrapping_add(base as i64),
                });
            }
            (Space::Private, _) => ids,
            (Space::Shared, None) => shape.leader(Scope::Block, ids),
            (Space::Shared, Some(rank)) => match shape.block_at(rank.into(), ids) {
                Some(bid) => super::Ids { bid, tid: [0; 3] },
                None => return Err(self.stall(|| format!("{at} names a block that the cluster does not have"))),
            },
            _ => shape.leader(Scope::Device, ids),
        };
        Ok(Spot { buffer: Some(id), offset, region: Region::Buffer(id, owner), address: offset })
    }

    /// `None` if it is masked off.
    pub fn locate(&mut self, access: &Access, at: &Location) -> Step<Option<Spot>> {
        if let Some(mask) = access.mask
            && self.decisive(mask, at)?.bits == 0
        {
            return Ok(None);
        }
        let spot = self.spot(access.pointer, at)?;
        let Some(texel) = access.texel else { return Ok(Some(spot)) };
        let image = spot.buffer.ok_or_else(|| self.stall(|| format!("the image at {at} is not known")))?;
        let mut coordinates = [0; 5];
        for (coordinate, value) in coordinates.iter_mut().zip(texel) {
            *coordinate = self.decisive(value, at)?.bits as i32;
        }
        Ok(Some(Spot { region: Region::Texel(image, coordinates), offset: 0, address: 0, ..spot }))
    }

    pub fn observe(
        &mut self,
        site: Site,
        access: &Access,
        spot: Spot,
        size: u64,
        [reads, writes]: [bool; 2],
    ) -> Option<&mut Seen> {
        let texel =
            if let Region::Texel(_, coordinates) = spot.region { Some(coordinates.map(i64::from)) } else { None };
        let extent = spot.buffer.and_then(|buffer| self.sizes[buffer.index()]).filter(|_| texel.is_none());
        let is_outside =
            extent.is_some_and(|extent| spot.offset < 0 || i128::from(spot.offset) + i128::from(size) > extent);
        let space = spot.buffer.map_or(Space::Global, |buffer| self.program.kernel.interface.buffer(buffer).space);
        let is_first_outside = is_outside && !std::mem::replace(&mut self.thread().has_strayed, true);
        let seen = self.record(site, SiteKind::of_access(access, writes), is_first_outside)?;
        let (Spot { buffer, offset, region, address }, size) = (spot, if texel.is_some() { 1 } else { size });
        let (made_by, bytes) = (access.made_by, Default::default());
        seen.touch = Some(Touch {
            buffer,
            offset,
            region,
            address,
            size,
            reads,
            writes,
            made_by,
            texel,
            value: None,
            bytes,
            extent,
        });
        (seen.scope, seen.stamp.space) = (access.atomic.map(|atomicity| atomicity.scope), Some(space));
        Some(seen)
    }

    /// Records an access of these values, which lie side by side.
    pub fn observe_values(&mut self, site: Site, access: &Access, spot: Spot, values: &[Value], directions: [bool; 2]) {
        let size = values.iter().map(|value| self.bytes(*value)).sum();
        if self.observe(site, access, spot, size, directions).is_none() {
            return;
        }
        // Poison may be any value, and so may be the one that wrapping gives.
        let first = values.first().filter(|value| self.get(**value).doubt != Doubt::Unknown);
        let value = first.map(|value| sign_extend(self.get(*value).bits, self.bits(*value)));
        let stored = values.iter().filter(|_| directions == [false, true]).flat_map(|value| {
            let bits = self.get(*value).known();
            (0..self.bytes(*value)).map(move |index| bits.map(|bits| (bits >> (8 * index)) as u8))
        });
        let bytes = stored.collect();
        if let Some(touch) = self.result.seen.last_mut().and_then(|seen| seen.touch.as_mut()) {
            (touch.value, touch.bytes) = (value, bytes);
        }
    }

    pub fn bytes(&self, value: Value) -> u64 {
        self.program.kernel.type_of(value).bytes()
    }

    pub fn load(&mut self, access: &Access, results: &[Value], site: Site, at: &Location) -> Step {
        // A sampled texel that is not known costs this one event, and not the rest of the thread.
        let is_sampled = access.texel.iter().flatten().any(|coordinate| self.get(*coordinate).doubt == Doubt::Unknown);
        let spot = if is_sampled { None } else { self.locate(access, at)? };
        let mut start = 0;
        for &result in results {
            let bytes = self.bytes(result);
            let cell = spot
                .map_or(Cell::UNKNOWN, |spot| self.memory.read(spot.region, spot.address.wrapping_add(start), bytes));
            self.set(result, cell);
            start += bytes as i64;
        }
        let Some(spot) = spot else { return Ok(()) };
        access.atomic.inspect(|atomicity| self.acquire(spot, *atomicity));
        self.observe_values(site, access, spot, results, [true, false]);
        self.give_way(access)
    }

    pub fn store(&mut self, access: &Access, values: &[Value], site: Site, at: &Location) -> Step {
        let Some(spot) = self.locate(access, at)? else { return Ok(()) };
        self.observe_values(site, access, spot, values, [false, true]);
        let mut address = spot.address;
        for &value in values {
            self.memory.write(spot.region, address, self.bytes(value), self.get(value));
            address = address.wrapping_add(self.bytes(value) as i64);
        }
        access.atomic.inspect(|atomicity| self.release(spot, *atomicity));
        Ok(())
    }

    /// A thread that reads an atomic over and over may be waiting for another.
    pub fn give_way(&mut self, access: &Access) -> Step {
        let is_repeated = self.thread().loops.last().is_some_and(|(_, counter)| *counter > 0);
        if access.atomic.is_some() && (is_repeated || self.watch.interleaves) { Err(Stop::Yield) } else { Ok(()) }
    }
}
