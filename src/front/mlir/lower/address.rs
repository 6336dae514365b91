//! Loads, stores and atomics at an address, which may go through one of AMD's range-checked buffers.

use super::{Item, Lowering};
use crate::flow::Builder;
use crate::front::mlir::syntax::Type;
use crate::intrinsics::amdgpu::buffers::{Place, or_zero};
use crate::ir::{self, Access, Action, Atomicity, BinaryOp, Sign, Update, Value, Values};

#[derive(Clone)]
pub struct Address {
    /// A pointer, or a buffer resource and then an offset into it.
    pub scalars: Vec<Value>,
    pub mask: Option<Value>,
    pub atomic: Option<Atomicity>,
    /// In bytes, where the operation states one.
    pub alignment: Option<u64>,
}

impl Address {
    pub fn new(scalars: &[Value]) -> Self {
        Self { scalars: scalars.to_vec(), mask: None, atomic: None, alignment: None }
    }

    pub fn masked(self, mask: Option<Value>) -> Self {
        Self { mask, ..self }
    }

    pub fn atomic(self, atomic: Option<Atomicity>) -> Self {
        Self { atomic, ..self }
    }

    /// Moves by `index * stride` bytes.
    pub fn advanced(&self, b: &mut Builder, index: Value, stride: u64) -> Self {
        let mut moved = self.clone();
        match &mut moved.scalars[..] {
            [pointer] => *pointer = b.offset(*pointer, index, stride),
            [.., offset] => {
                let index = b.convert(index, Sign::Signed, ir::Type::I32);
                let bytes = b.binary_constant(BinaryOp::Mul, index, stride);
                *offset = b.binary(BinaryOp::Add, *offset, bytes);
            }
            [] => {}
        }
        moved
    }

    pub fn after(&self, b: &mut Builder, bytes: u64) -> Self {
        let one = b.constant(ir::Type::I64, 1);
        let alignment = self.alignment.map(|whole| num_integer::gcd(whole, bytes));
        if bytes == 0 { self.clone() } else { Self { alignment, ..self.advanced(b, one, bytes) } }
    }

    /// For one scalar, with the outcome of the range check if there is one.
    fn checked(&self, b: &mut Builder) -> (Access, Option<Value>) {
        if let [pointer] = self.scalars[..] {
            let access = Access { mask: self.mask, atomic: self.atomic, ..Access::plain(pointer) };
            return (self.alignment.into_iter().fold(access, |access, bytes| b.aligned(access, bytes)), None);
        }
        let Some(place) = Place::of_pointer(b, &self.scalars) else {
            let pointer =
                b.emit(Action::Unsupported("an access through this kind of pointer".into()), &[ir::Type::Pointer]);
            return (Access { atomic: self.atomic, ..Access::plain(pointer[0]) }, None);
        };
        let (access, in_range) = place.access(b, 0, self.atomic);
        let mask = self.mask.map_or(in_range, |mask| b.binary(BinaryOp::And, mask, in_range));
        (Access { mask: Some(mask), ..access }, Some(in_range))
    }

    pub fn access(&self, b: &mut Builder) -> Access {
        self.checked(b).0
    }

    /// A buffer checks each word of a vector by itself.
    fn as_buffer(&self, b: &mut Builder) -> Option<Place> {
        self.mask.is_none().then(|| Place::of_pointer(b, &self.scalars)).flatten()
    }

    pub fn load(&self, b: &mut Builder, types: &[ir::Type]) -> Vec<Value> {
        if let Some(place) = self.as_buffer(b) {
            return place.load(b, types, self.atomic);
        }
        let (access, in_range) = self.checked(b);
        let loaded = b.emit(Action::Load(access), types);
        in_range.map_or_else(|| loaded.to_vec(), |in_range| or_zero(b, in_range, &loaded))
    }

    pub fn store(&self, b: &mut Builder, values: &[Value]) {
        if let Some(place) = self.as_buffer(b) {
            return place.store(b, values, self.atomic);
        }
        let access = self.access(b);
        b.effect(Action::Store(access, values.into()));
    }

    /// Gives the old value.
    pub fn update(&self, b: &mut Builder, update: Update, operands: &[Value], ty: ir::Type) -> Value {
        let (access, in_range) = self.checked(b);
        let old = b.emit(Action::Update(access, update, Values::from_slice(operands)), &[ty]);
        in_range.map_or(old[0], |in_range| or_zero(b, in_range, &old)[0])
    }
}

impl Lowering<'_> {
    pub fn load(&mut self, from: &Address, ty: &Type) -> Option<Item> {
        let stored = ty.packed().unwrap_or_else(|| ty.clone());
        let types = stored.scalars()?;
        let mut values = Vec::new();
        for (offset, run) in runs(&stored)? {
            values.extend(from.after(&mut self.b, offset).load(&mut self.b, &types[run]));
        }
        let loaded = Item::of_scalars(&self.b, &stored, &values)?;
        if stored == *ty { Some(loaded) } else { self.bitcast(&loaded, ty) }
    }

    pub fn store(&mut self, to: &Address, item: &Item) -> Option<()> {
        let item = item.ty.packed().map_or_else(|| Some(item.clone()), |packed| self.bitcast(item, &packed))?;
        let values = item.scalars(&mut self.b)?;
        for (offset, run) in runs(&item.ty)? {
            to.after(&mut self.b, offset).store(&mut self.b, values.get(run)?);
        }
        Some(())
    }

    /// An update of a vector is atomic in each element.
    pub fn update(&mut self, at: &Address, update: Update, operand: &Item) -> Option<Item> {
        let update = if matches!(update, Update::Float(_)) && !operand.ty.is_ieee() { Update::Other } else { update };
        let offsets = operand.ty.offsets()?;
        let values = operand.scalars(&mut self.b)?;
        let b = &mut self.b;
        let lane = |(offset, value)| at.after(b, offset).update(b, update, &[value], b.type_of(value));
        let old: Vec<_> = offsets.into_iter().zip(values).map(lane).collect();
        Item::of_scalars(b, &operand.ty, &old)
    }
}

/// The scalars that lie side by side, each run with its offset.
fn runs(ty: &Type) -> Option<Vec<(u64, std::ops::Range<usize>)>> {
    let mut runs = Vec::<(u64, std::ops::Range<usize>)>::new();
    let mut end = 0;
    for (index, (offset, scalar)) in ty.offsets()?.into_iter().zip(ty.scalars()?).enumerate() {
        match runs.last_mut() {
            Some((_, run)) if offset == end => run.end += 1,
            _ => runs.push((offset, index..index + 1)),
        }
        end = offset.wrapping_add(scalar.bytes());
    }
    Some(runs)
}
