//! LLVM's types with their layout in memory, and the scalars into which their values are split.

use std::sync::Arc;

use crate::intrinsics::amdgpu::buffers::RESOURCE_LANES;
use crate::ir;

/// A value of more scalars than this is not modelled.
pub const MAX_LANES: u64 = 4096;

pub type Type = Arc<Shape>;

#[derive(Debug, PartialEq)]
pub struct Shape {
    pub kind: Kind,
    /// The bytes that a store touches.
    pub size: u64,
    pub alignment: u64,
    pub lanes: u64,
    /// How deeply types nest in it.
    pub depth: usize,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// `void`, labels, tokens, metadata and structs without a body.
    Empty,
    Function {
        result: Type,
    },
    Integer(u32),
    /// `is_ieee` for `half`, `float` and `double`, which the model can compute with.
    Float {
        bits: u32,
        is_ieee: bool,
    },
    Pointer(Pointer),
    Vector(u64, Type),
    Array(u64, Type),
    /// Each field with its offset.
    Struct(Vec<(u64, Type)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    pub space: u32,
    pub bits: u32,
    pub index_bits: u32,
    pub referent: Referent,
}

/// What a pointer stands for, as far as its type tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Memory,
    Image,
    /// A function, sampler, event or the like: nothing that loads and stores can reach.
    Handle,
    /// An AMDGPU buffer resource, which in address space 7 has an offset too.
    Resource,
    /// A cooperative matrix, with its scope, rows and columns.
    Matrix {
        element_bytes: u64,
        shape: [u64; 3],
    },
}

impl Referent {
    /// From the name of a target extension type, or of the struct that stood for one.
    pub fn named(name: &str) -> Self {
        match name.strip_prefix("opencl.").or_else(|| name.strip_prefix("spirv.")) {
            Some(rest) if ["image", "Image", "SampledImage", "SignedImage"].iter().any(|it| rest.starts_with(it)) => {
                Self::Image
            }
            Some(rest) if rest.eq_ignore_ascii_case("sampler") || rest == "sampler_t" => Self::Handle,
            _ => Self::Memory,
        }
    }
}

/// One scalar of a value. Integers of more than 64 bits have several, lowest first.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub ty: ir::Type,
    /// Where it lies in memory, in bits.
    pub offset: u64,
    pub bits: u32,
    pub is_float: bool,
}

impl Shape {
    /// The distance between two of them in an array.
    pub fn stride(&self) -> u64 {
        self.size.checked_next_multiple_of(self.alignment).unwrap_or(u64::MAX)
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(&self) -> &Self {
        if let Kind::Vector(_, element) = &self.kind { element } else { self }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind, Kind::Float { .. })
    }

    /// As the element of an array. Compilers use bytes for `void` and for memory of no one type.
    pub fn as_pointee(&self) -> ir::Pointee {
        match &self.kind {
            Kind::Array(_, inner) => inner.as_pointee(),
            Kind::Integer(..=8) | Kind::Empty | Kind::Function { .. } => ir::Pointee { element: None, alignment: 1 },
            Kind::Struct(_) | Kind::Vector(..) if !self.is_float() => {
                ir::Pointee::new(self.stride(), ir::ElementKind::Composite, self.alignment)
            }
            _ => ir::Pointee::new(self.stride(), ir::ElementKind::signless(self.is_float()), self.alignment),
        }
    }

    /// As the type of a variable. No index counts a lone struct.
    pub fn as_variable(&self, alignment: Option<u64>) -> ir::Pointee {
        let element = self.as_pointee().element.filter(|_| !matches!(self.kind, Kind::Struct(_)));
        ir::Pointee { element, alignment: alignment.unwrap_or(self.alignment) }
    }

    /// Of an array, and of the arrays in it.
    pub fn lengths(&self) -> impl Iterator<Item = u64> {
        fn level(shape: &Shape) -> Option<(u64, &Shape)> {
            if let Kind::Array(length, inner) = &shape.kind { Some((*length, inner)) } else { None }
        }
        std::iter::successors(level(self), |(_, inner)| level(inner)).map(|(length, _)| length)
    }

    /// Of a pointer or a vector of pointers.
    pub fn pointer(&self) -> Option<Pointer> {
        if let Kind::Pointer(pointer) = self.scalar().kind { Some(pointer) } else { None }
    }

    /// The elements of a vector, or 1.
    pub fn count(&self) -> u64 {
        if let Kind::Vector(count, _) = self.kind { count } else { 1 }
    }

    pub fn bits(&self) -> u64 {
        match &self.kind {
            Kind::Integer(bits) | Kind::Float { bits, .. } | Kind::Pointer(Pointer { bits, .. }) => (*bits).into(),
            Kind::Vector(count, element) => count.saturating_mul(element.bits()),
            _ => self.size.saturating_mul(8),
        }
    }

    /// The member with this index: its type, its offset in bytes, and its first lane.
    pub fn member(&self, index: u64) -> Option<(&Type, u64, u64)> {
        match &self.kind {
            Kind::Vector(count, element) | Kind::Array(count, element) if index < *count => {
                let stride = if self.count() > 1 { element.size } else { element.stride() };
                Some((element, index.saturating_mul(stride), index.saturating_mul(element.lanes)))
            }
            Kind::Struct(fields) => {
                let (offset, ty) = fields.get(index as usize)?;
                Some((ty, *offset, fields[..index as usize].iter().fold(0, |sum, it| it.1.lanes.saturating_add(sum))))
            }
            _ => None,
        }
    }

    /// `None` if there are more than [`MAX_LANES`].
    pub fn split(&self) -> Option<Vec<Lane>> {
        (self.lanes <= MAX_LANES).then(|| {
            let mut lanes = Vec::new();
            self.visit_scalars(0, &mut |scalar, offset| scalar.push_lanes(offset, &mut lanes));
            lanes
        })
    }

    /// Visits each integer, float and pointer in the type, with its offset in bits.
    pub fn visit_scalars(&self, offset: u64, visit: &mut dyn FnMut(&Self, u64)) {
        match &self.kind {
            _ if self.lanes == 0 => {}
            Kind::Vector(count, element) => {
                (0..*count).for_each(|index| element.visit_scalars(offset + index * element.bits(), visit));
            }
            Kind::Array(count, element) => {
                (0..*count).for_each(|index| element.visit_scalars(offset + index * element.stride() * 8, visit));
            }
            Kind::Struct(fields) => fields.iter().for_each(|(at, field)| field.visit_scalars(offset + at * 8, visit)),
            _ => visit(self, offset),
        }
    }

    fn push_lanes(&self, mut offset: u64, lanes: &mut Vec<Lane>) {
        let mut push = |ty, bits: u32| {
            lanes.push(Lane { ty, offset, bits, is_float: self.is_float() && self.lanes == 1 });
            offset += u64::from(bits);
        };
        match self.kind {
            Kind::Pointer(Pointer { referent: Referent::Resource, .. }) => {
                let scalars = RESOURCE_LANES.into_iter().chain([(ir::Type::I32, 32)]);
                scalars.take(self.lanes as usize).for_each(|(ty, bits)| push(ty, bits));
            }
            Kind::Pointer(pointer) => push(ir::Type::Pointer, pointer.bits.min(64)),
            _ => limb_widths(self.bits()).for_each(|bits| push(ir::Type::Int(bits), bits)),
        }
    }
}

/// The widths of the lanes of an integer.
pub fn limb_widths(bits: u64) -> impl Iterator<Item = u32> {
    (0..bits).step_by(64).map(move |start| (bits - start).min(64) as u32)
}

/// The `target datalayout` of a module. Alignments are in bytes.
pub struct DataLayout {
    /// Each is `(letter, width or address space, numbers that follow)`. Later ones win.
    rules: Vec<(char, u32, Vec<u32>)>,
    has_resources: bool,
}

impl DataLayout {
    pub fn new(text: &str, has_resources: bool) -> Self {
        const DEFAULTS: &str = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-";
        let rule = |text: &str| {
            let mut numbers = text.get(1..)?.split(':');
            let key = numbers.next()?.trim_start_matches(['u', 'e']);
            let key = if key.is_empty() { 0 } else { key.split('(').next()?.parse().ok()? };
            Some((text.chars().next()?, key, numbers.map(|it| it.parse().ok()).collect::<Option<_>>()?))
        };
        Self { rules: format!("{DEFAULTS}{text}").split('-').filter_map(rule).collect(), has_resources }
    }

    fn rule(&self, letter: char, key: u64) -> Option<&[u32]> {
        self.rules.iter().rev().find(|rule| rule.0 == letter && u64::from(rule.1) == key).map(|rule| &rule.2[..])
    }

    fn pointer_rule(&self, space: u32) -> &[u32] {
        self.rule('p', space.into()).or_else(|| self.rule('p', 0)).unwrap_or_default()
    }

    pub fn pointer(&self, space: u32, referent: Referent) -> Pointer {
        if self.has_resources && matches!(space, 7 | 8) {
            let bits = if space == 7 { 160 } else { 128 };
            return Pointer { space, bits, index_bits: 32, referent: Referent::Resource };
        }
        let rule = self.pointer_rule(space);
        let bits = rule.first().map_or(64, |bits| (*bits).clamp(8, 256));
        Pointer { space, bits, index_bits: rule.get(3).unwrap_or(&bits).to_owned().clamp(8, 64), referent }
    }

    /// An integer takes the rule of the next wider one that has a rule, or else of the widest.
    fn integer_rule(&self, bits: u32) -> Option<&[u32]> {
        let widths = || self.rules.iter().filter(|rule| rule.0 == 'i').map(|rule| rule.1);
        self.rule('i', widths().filter(|&width| width >= bits).min().or_else(|| widths().max())?.into())
    }

    pub fn make(&self, kind: Kind) -> Type {
        let bytes = |bits: Option<&u32>| bits.map(|&bits| u64::from(bits / 8).max(1));
        let mut shape = Shape { kind, size: 0, alignment: 1, lanes: 0, depth: 0 };
        let bits = shape.bits();
        let size = bits.div_ceil(8);
        let ruled = |rule: Option<&[u32]>| bytes(rule.and_then(<[u32]>::first)).unwrap_or(size.next_power_of_two());
        (shape.size, shape.alignment, shape.lanes, shape.depth) = match &shape.kind {
            Kind::Empty | Kind::Struct(_) => (0, 1, 0, 0),
            Kind::Function { result } => (0, 1, 0, result.depth + 1),
            Kind::Integer(width) => (size, ruled(self.integer_rule(*width)), bits.div_ceil(64), 0),
            Kind::Float { .. } => (size, ruled(self.rule('f', bits)), bits.div_ceil(64), 0),
            Kind::Pointer(pointer) => {
                let lanes = if pointer.referent == Referent::Resource { u64::from(pointer.bits / 32) } else { 1 };
                (size, bytes(self.pointer_rule(pointer.space).get(1)).unwrap_or(8), lanes, 0)
            }
            Kind::Vector(count, element) => {
                (size, ruled(self.rule('v', bits)), count.saturating_mul(element.lanes), element.depth + 1)
            }
            Kind::Array(count, element) => {
                let size = count.saturating_mul(element.stride());
                (size, element.alignment, count.saturating_mul(element.lanes), element.depth + 1)
            }
        };
        Arc::new(shape)
    }
}

/// Lays the fields out in order.
pub fn structure(fields: Vec<Type>, is_packed: bool) -> Type {
    let aligned = |offset: u64, alignment| offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
    let mut size = 0;
    let mut alignment = 1;
    let mut lanes = 0_u64;
    let mut depth = 0;
    let place = |field: Type| {
        let wanted = if is_packed { 1 } else { field.alignment };
        let offset = aligned(size, wanted);
        size = offset.saturating_add(field.stride());
        (alignment, lanes, depth) = (wanted.max(alignment), lanes.saturating_add(field.lanes), field.depth.max(depth));
        (offset, field)
    };
    let kind = Kind::Struct(fields.into_iter().map(place).collect());
    Arc::new(Shape { kind, size: aligned(size, alignment), alignment, lanes, depth: depth + 1 })
}
