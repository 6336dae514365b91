//! Values, and sparse memory whose first contents are made up as they are read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::taint::Taint;
use super::{Region, RunInput};
use crate::ir::{BufferId, FloatOp, Interface};
use crate::launch::TableContents;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub bits: u64,
    pub provenance: CellProvenance,
    pub definedness: Definedness,
    /// Of a narrow offset: what the same arithmetic gives in 64 bits.
    pub wide: u64,
    pub taint: Option<Taint>,
    /// The taint is of a wrap that further arithmetic may yet undo.
    pub is_pending: bool,
    /// Of a value that rests on unwritten memory: the bits that do not.
    pub sound: u64,
}

/// The buffer from whose address a value was computed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CellProvenance {
    /// Its index plus 1, or 0 for none.
    buffer: u32,
    pub rank: Option<u8>,
    /// The distance between two buffers went into it.
    pub is_displaced: bool,
}

/// How far a value's bits can be trusted. A result has the greatest of its operands'.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definedness {
    #[default]
    Known,
    Unknown,
    Poison,
}

/// What memory holds at first, where a witness does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    Zero,
    Constant(i8),
    /// Each element is its index.
    Ramp,
    /// Each element is its index plus [`Fill::LARGE`], but the buffers that have their bit set hold zeros.
    LargeBesideZeros(u64),
    /// Small numbers, from this seed.
    Noise(u8),
}

impl Fill {
    /// As a count, it fills most queues.
    pub const LARGE: i64 = 4096;
}

impl Cell {
    pub const UNKNOWN: Self = Self {
        bits: 0,
        provenance: CellProvenance { buffer: 0, rank: None, is_displaced: false },
        definedness: Definedness::Unknown,
        wide: 0,
        taint: None,
        is_pending: false,
        sound: 0,
    };

    pub fn of(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn known(self) -> Option<u64> {
        (self.definedness == Definedness::Known).then_some(self.bits)
    }
}

impl CellProvenance {
    pub fn of(buffer: BufferId) -> Self {
        Self { buffer: buffer.index() as u32 + 1, ..Self::default() }
    }

    pub fn buffer(self) -> Option<BufferId> {
        self.buffer.checked_sub(1).map(|index| BufferId::new(index as usize))
    }
}

const CHUNK: i64 = 16;

#[derive(Clone, Default)]
struct Chunk {
    bytes: [(u8, Definedness); CHUNK as usize],
    /// Of the value that starts at each fourth byte.
    provenances: [CellProvenance; CHUNK as usize / 4],
    /// A bit for each byte that has been written.
    written: u16,
}

pub struct Memory<'a> {
    interface: &'a Interface,
    input: &'a RunInput,
    presets: FxHashMap<(Option<BufferId>, i64), u8>,
    chunks: FxHashMap<(Region, i64), Chunk>,
    /// Regions of which so much was overwritten that nothing is known.
    wiped: FxHashSet<Region>,
    /// Only what the kernel and the tables give is known at first, and nothing is made up.
    pub starts_unknown: bool,
    /// Of each byte that has one, with its sound bits.
    taints: FxHashMap<(Region, i64), (Taint, u8)>,
}

impl<'a> Memory<'a> {
    pub fn new(interface: &'a Interface, input: &'a RunInput) -> Self {
        let mut presets = FxHashMap::default();
        for preset in &input.presets {
            let is_common = input.overlapping.contains(&preset.buffer);
            let start = if is_common {
                preset.offset.wrapping_add(input.bases[preset.buffer.index()] as i64)
            } else {
                preset.offset
            };
            for (index, byte) in preset.bits.to_le_bytes().into_iter().enumerate().take(preset.bytes as usize) {
                presets.insert(((!is_common).then_some(preset.buffer), start.wrapping_add(index as i64)), byte);
            }
        }
        Self {
            interface,
            input,
            presets,
            chunks: FxHashMap::default(),
            wiped: FxHashSet::default(),
            starts_unknown: false,
            taints: FxHashMap::default(),
        }
    }

    /// The same memory, borrowing no more than what it was made from.
    pub fn detached<'b>(self, interface: &'b Interface, input: &'b RunInput) -> Memory<'b> {
        let Self { presets, chunks, wiped, starts_unknown, taints, .. } = self;
        Memory { interface, input, presets, chunks, wiped, starts_unknown, taints }
    }

    fn first_byte(&self, buffer: Option<BufferId>, address: i64) -> (u8, Definedness) {
        match self.given_byte(buffer, address) {
            Some(byte) => (byte, Definedness::Known),
            None if self.starts_unknown => (0, Definedness::Unknown),
            None => (self.filled_byte(buffer, address), Definedness::Known),
        }
    }

    fn given_byte(&self, buffer: Option<BufferId>, address: i64) -> Option<u8> {
        let info = buffer.map(|buffer| self.interface.buffer(buffer));
        if info.is_some_and(|info| info.zeroed) {
            return Some(0);
        }
        let of_table = self.input.tables.iter().find_map(|contents| self.byte_of(contents, buffer, address));
        let of_kernel = || info?.contents.as_ref()?.get(usize::try_from(address).ok()?);
        of_table.or_else(|| of_kernel().or_else(|| self.presets.get(&(buffer, address))).copied())
    }

    fn filled_byte(&self, buffer: Option<BufferId>, address: i64) -> u8 {
        let info = buffer.map(|buffer| self.interface.buffer(buffer));
        let element = info.and_then(|info| info.scalar).filter(|element| matches!(element.bytes, 1 | 2 | 4 | 8));
        let size = element.map_or(4, |element| element.bytes as i64);
        let index = address.div_euclid(size);
        let salt = buffer.map_or(0, |buffer| buffer.index() as u64);
        let value = match self.input.fill {
            Fill::Zero => return 0,
            Fill::Constant(value) => value.into(),
            Fill::Ramp => index,
            Fill::LargeBesideZeros(zeroed) if zeroed >> (salt % 64) & 1 == 1 => return 0,
            Fill::LargeBesideZeros(_) => index.wrapping_add(Fill::LARGE),
            Fill::Noise(seed) => {
                fastrand::Rng::with_seed((index as u64) << 16 ^ salt << 8 ^ u64::from(seed)).i64(-2..10)
            }
        };
        let float =
            element.filter(|element| element.is_float()).and_then(|_| FloatOp::encode(value as f64, 8 * size as u32));
        float.unwrap_or(value as u64).to_le_bytes()[address.rem_euclid(size) as usize]
    }

    /// `None` unless the address, in this buffer or else in common memory, is in the table.
    fn byte_of(&self, contents: &TableContents, buffer: Option<BufferId>, address: i64) -> Option<u8> {
        let table = contents.table();
        let offset = match buffer {
            Some(buffer) => (buffer == table.buffer).then_some(address)?,
            None => self
                .input
                .overlapping
                .contains(&table.buffer)
                .then(|| address.wrapping_sub(self.input.bases[table.buffer.index()] as i64))?,
        };
        let width = table.bytes as i64;
        Some(contents.get(offset.div_euclid(width).into())?.to_le_bytes()[offset.rem_euclid(width) as usize])
    }

    fn chunk(&mut self, region: Region, address: i64) -> &mut Chunk {
        let key = (region, address.div_euclid(CHUNK));
        if !self.chunks.contains_key(&key) {
            let buffer = if let Region::Buffer(buffer, _) = region { Some(buffer) } else { None };
            let is_wiped = self.wiped.contains(&region);
            let bytes = std::array::from_fn(|index| match is_wiped {
                true => (0, Definedness::Unknown),
                false => self.first_byte(buffer, key.1 * CHUNK + index as i64),
            });
            self.chunks.insert(key, Chunk { bytes, written: if is_wiped { u16::MAX } else { 0 }, ..Chunk::default() });
        }
        self.chunks.entry(key).or_default()
    }

    /// Lets `visit` see the chunk of each of the bytes, with the byte's index in the range and in the chunk.
    fn each_byte(&mut self, region: Region, address: i64, bytes: u64, mut visit: impl FnMut(&mut Chunk, u64, usize)) {
        let mut index = 0;
        while index < bytes {
            let start = address.wrapping_add(index as i64);
            let chunk = self.chunk(region, start);
            for at in (start.rem_euclid(CHUNK) as usize..CHUNK as usize).take((bytes - index) as usize) {
                visit(chunk, index, at);
                index += 1;
            }
        }
    }

    pub fn read(&mut self, region: Region, address: i64, bytes: u64) -> Cell {
        let mut cell = Cell::default();
        self.each_byte(region, address, bytes, |chunk, index, at| {
            let (byte, definedness) = chunk.bytes[at];
            cell.bits |= u64::from(byte) << (8 * index);
            cell.definedness = cell.definedness.max(definedness);
            if index == 0 && bytes >= 4 {
                cell.provenance = chunk.provenances[at / 4];
            }
        });
        for index in (0..bytes).filter(|_| !self.taints.is_empty()) {
            let tainted = self.taints.get(&(region, address.wrapping_add(index as i64)));
            cell.taint = cell.taint.or(tainted.map(|(taint, _)| *taint));
            cell.sound |= u64::from(tainted.map_or(u8::MAX, |(_, sound)| *sound)) << (8 * index);
        }
        cell
    }

    pub fn write(&mut self, region: Region, address: i64, bytes: u64, cell: Cell) {
        self.each_byte(region, address, bytes, |chunk, index, at| {
            chunk.bytes[at] = ((cell.bits >> (8 * index)) as u8, cell.definedness);
            chunk.provenances[at / 4] =
                if index < 4 && bytes >= 4 { cell.provenance } else { CellProvenance::default() };
            chunk.written |= 1 << at;
        });
        for index in 0..bytes {
            let place = (region, address.wrapping_add(index as i64));
            let sound = (cell.sound >> (8 * index)) as u8;
            match cell.taint.filter(|_| sound != u8::MAX) {
                Some(taint) => self.taints.insert(place, (taint, sound)),
                None if self.taints.is_empty() => continue,
                None => self.taints.remove(&place),
            };
        }
    }

    /// The bits of the bytes among these that nothing has written.
    pub fn unwritten_bits(&mut self, region: Region, address: i64, bytes: u64) -> u64 {
        let mut bits = 0;
        self.each_byte(region, address, bytes, |chunk, index, at| {
            bits |= if chunk.written >> at & 1 == 0 { 0xff << (8 * index) } else { 0 };
        });
        bits
    }

    /// Says whether any of the bytes was known.
    pub fn forget(&mut self, region: Region, address: i64, bytes: u64) -> bool {
        let mut was_known = false;
        self.each_byte(region, address, bytes, |chunk, _, at| {
            was_known |= std::mem::replace(&mut chunk.bytes[at].1, Definedness::Unknown) == Definedness::Known;
        });
        was_known
    }

    pub fn wipe(&mut self, region: Region) {
        self.chunks.retain(|(other, _), _| *other != region);
        self.taints.retain(|(other, _), _| *other != region);
        self.wiped.insert(region);
    }
}
