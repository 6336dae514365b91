//! The scalars that a value of each type is made of, and where they lie in memory.

use crate::front::mlir::syntax::{Attribute, MemRef, Struct, Type};
use crate::intrinsics::amdgpu::buffers::RESOURCE_LANES;
use crate::ir::{self, Element, ElementKind, Pointee, Space};

/// A value with more scalars than this is not followed.
pub const MAX_SCALARS: u64 = 4096;

impl Type {
    /// The type of the model that holds it, if it is one scalar.
    pub fn scalar(&self) -> Option<ir::Type> {
        match *self {
            Self::Integer(bits) | Self::Float { bits, .. } => (bits <= 64).then_some(ir::Type::Int(bits)),
            Self::Index => Some(ir::Type::I64),
            Self::Pointer(_) => <[ir::Type; 1]>::try_from(self.scalars()?).ok().map(|[only]| only),
            _ => None,
        }
    }

    /// Types that are not modelled have no scalars. `None` if there are too many.
    pub fn scalars(&self) -> Option<Vec<ir::Type>> {
        let repeat = |element: &Self, count: u64| {
            let each = element.scalars()?;
            (count.saturating_mul(each.len().max(1) as u64) <= MAX_SCALARS).then(|| each.repeat(count as usize))
        };
        let integers = |ty, count| std::iter::repeat_n(ty, count);
        let tile = |rank| [ir::Type::Pointer].into_iter().chain(integers(ir::Type::I64, 2 * rank));
        Some(match self {
            Self::Vector(shaped) | Self::Tensor(shaped) => repeat(&shaped.element, shaped.count())?,
            Self::Array(array) => repeat(&array.element, array.length)?,
            Self::Struct(it) => it.fields.iter().map(|(ty, _)| ty.scalars()).collect::<Option<Vec<_>>>()?.concat(),
            Self::MemRef(memref) => {
                let layout = integers(ir::Type::I64, 1 + 2 * memref.shape.len());
                address_scalars(memref.space.as_ref()).into_iter().chain(layout).collect()
            }
            Self::Descriptor(block) => tile(block.shape.len()).collect(),
            Self::Pointer(pointer) => match &pointer.pointee {
                Some(Self::Tensor(it)) => tile(it.shape.len()).chain(integers(ir::Type::I32, it.shape.len())).collect(),
                _ => address_scalars(pointer.space.as_ref()),
            },
            _ => self.scalar().into_iter().collect(),
        })
    }

    /// The distance between two of them in an array.
    pub fn size(&self) -> Option<u64> {
        self.size_and_alignment().map(|(size, _)| size)
    }

    /// As [`Self::size`], unless it ends in an array whose length is known only at run time.
    pub fn fixed_size(&self) -> Option<u64> {
        match self {
            Self::Array(array) if array.length == 0 => None,
            Self::Struct(it) => it.fields.last()?.0.fixed_size().and(self.size()),
            _ => self.size(),
        }
    }

    pub fn alignment(&self) -> Option<u64> {
        self.size_and_alignment().map(|(_, alignment)| alignment)
    }

    fn size_and_alignment(&self) -> Option<(u64, u64)> {
        let natural = |bits: u64| bits.div_ceil(8).checked_next_power_of_two().map(|bytes| (bytes, bytes));
        match self {
            Self::Integer(bits) | Self::Float { bits, .. } => natural((*bits).into()),
            Self::Vector(shaped) => {
                let lanes = shaped.shape.last().copied().unwrap_or(1);
                let (row, _) = natural(lanes.checked_mul(shaped.element.scalar()?.bits().into())?)?;
                Some((row.checked_mul(shaped.count() / lanes)?, row))
            }
            Self::Array(array) => {
                let (size, alignment) = array.element.size_and_alignment()?;
                Some((array.stride.unwrap_or(size).checked_mul(array.length)?, alignment))
            }
            Self::Struct(it) => it.place().map(|(_, size, alignment)| (size, alignment)),
            _ => natural(self.scalar()?.bits().into()),
        }
    }

    /// The type and offset of a field, or the type and stride of an element.
    pub fn member(&self, index: u64) -> Option<(Self, u64)> {
        match self {
            Self::Array(array) => Some((array.element.clone(), array.stride.or_else(|| array.element.size())?)),
            Self::Vector(shaped) => {
                let inner = self.without_leading(1).filter(|_| !shaped.shape.is_empty())?;
                inner.size().map(|stride| (inner, stride))
            }
            Self::Struct(it) => Some((it.fields.get(index as usize)?.0.clone(), it.place()?.0[index as usize])),
            _ => None,
        }
    }

    /// What is left of a vector once its first indices are chosen.
    pub fn without_leading(&self, indices: usize) -> Option<Self> {
        let rest = self.shape().get(indices..)?;
        Some(if rest.is_empty() { self.element().clone() } else { Self::vector(rest, self.element().clone()) })
    }

    /// A vector of lanes that do not fill whole bytes is packed in memory. This gives the integers that it makes.
    pub fn packed(&self) -> Option<Self> {
        if let Self::Array(array) = self {
            return Some(Self::array(array.length, array.element.packed()?));
        }
        let (Self::Vector(_), Some((&lanes, rows))) = (self, self.shape().split_last()) else { return None };
        let bits = lanes.checked_mul(self.tensor_element().filter(|lane| lane.bits() % 8 != 0)?.bits().into())?;
        let word = if bits <= 64 { bits } else { 8 };
        Some(Self::vector(&[rows, &[bits / word]].concat(), Self::Integer(word as u32)))
    }

    /// The offset of each scalar in memory.
    pub fn offsets(&self) -> Option<Vec<u64>> {
        let count = match self {
            Self::Array(array) => array.length,
            Self::Struct(it) => it.fields.len() as u64,
            Self::Vector(shaped) if shaped.shape.last() > Some(&1) && self.packed().is_some() => return None,
            Self::Vector(shaped) if let Some(&count) = shaped.shape.first() => count,
            _ => return self.element().scalar().map(|_| vec![0]),
        };
        self.scalars().and(self.size())?;
        let mut offsets = Vec::new();
        for index in 0..count {
            let (member, distance) = self.member(index)?;
            let start = if matches!(self, Self::Struct(_)) { distance } else { distance * index };
            offsets.extend(member.offsets()?.into_iter().map(|offset| start.wrapping_add(offset)));
        }
        Some(offsets)
    }

    /// What an index into a buffer of this type counts.
    pub fn buffer_element(&self) -> Option<Element> {
        match self {
            Self::Array(array) => array.element.buffer_element(),
            Self::Struct(it) if it.fields.len() == 1 || self.fixed_size().is_none() => {
                it.fields.last()?.0.buffer_element()
            }
            Self::Struct(_) | Self::Vector(_) if !self.is_float() => {
                Some(Element { bytes: self.size()?, kind: ElementKind::Composite })
            }
            _ => Pointee::new(self.size()?, ElementKind::signless(self.is_float()), 1).element,
        }
    }

    /// Whether an operation that is given one could reach memory through it.
    pub fn may_hold_memory(&self) -> bool {
        match self.element() {
            Self::Integer(_) | Self::Index | Self::Float { .. } | Self::Fragment(_) => false,
            Self::Array(array) => array.element.may_hold_memory(),
            Self::Struct(it) => it.fields.iter().any(|(field, _)| field.may_hold_memory()),
            _ => true,
        }
    }

    /// The space that a pointer or memref names, unless it is generic.
    pub fn space(&self) -> Option<Space> {
        match self {
            Self::MemRef(memref) => space(memref.space.as_ref()?),
            Self::Pointer(pointer) => space(pointer.space.as_ref()?),
            _ => None,
        }
    }
}

impl Struct {
    /// The offset of each field, and the size and alignment of the whole.
    fn place(&self) -> Option<(Vec<u64>, u64, u64)> {
        let mut offsets = Vec::new();
        let mut end = 0_u64;
        let mut strictest = 1;
        for (field, given) in &self.fields {
            let (size, alignment) = field.size_and_alignment()?;
            let alignment = if self.is_packed || given.is_some() { 1 } else { alignment };
            let offset = given.or_else(|| end.checked_next_multiple_of(alignment))?;
            offsets.push(offset);
            (end, strictest) = (end.max(offset.checked_add(size)?), strictest.max(alignment));
        }
        Some((offsets, end.checked_next_multiple_of(strictest)?, strictest))
    }
}

impl MemRef {
    pub fn static_bytes(&self) -> Option<u64> {
        let grow = |bytes: u64, size: &Option<i64>| bytes.checked_mul(u64::try_from((*size)?).ok()?);
        self.shape.iter().try_fold(self.element.size()?, grow).filter(|_| self.layout.is_none())
    }
}

/// NVIDIA and AMD number their spaces alike.
pub fn space(attribute: &Attribute) -> Option<Space> {
    match (attribute.integer(), attribute.word().unwrap_or_default()) {
        (Some(1), _) | (_, "global" | "StorageBuffer" | "CrossWorkgroup" | "Uniform") => Some(Space::Global),
        (Some(3), _) | (_, "workgroup" | "Workgroup" | "shared") => Some(Space::Shared),
        (Some(4), _) | (_, "constant" | "UniformConstant" | "PushConstant") => Some(Space::Constant),
        (Some(5), _) | (_, "private" | "Private" | "Function" | "local") => Some(Space::Private),
        _ => None,
    }
}

/// One pointer, or one of AMD's buffer resources, perhaps with an offset into it.
fn address_scalars(space: Option<&Attribute>) -> Vec<ir::Type> {
    let resource = RESOURCE_LANES.iter().map(|&(ty, _)| ty);
    match (space.and_then(Attribute::integer), space.and_then(Attribute::word)) {
        (Some(7), _) | (_, Some("fat_raw_buffer")) => resource.chain([ir::Type::I32]).collect(),
        (Some(8), _) | (_, Some("buffer_rsrc")) => resource.collect(),
        _ => vec![ir::Type::Pointer],
    }
}
