//! A memref: where it starts, and its size and stride in each dimension.

use super::{Address, Item};
use crate::flow::Builder;
use crate::front::mlir::syntax::{MemRef, Type};
use crate::ir::{self, BinaryOp, Value};

/// All numbers are `i64` and count elements.
#[derive(Clone)]
pub struct View {
    pub base: Address,
    pub offset: Value,
    pub sizes: Vec<Value>,
    pub strides: Vec<Value>,
    pub element: Type,
    pub element_bytes: u64,
    /// Whether it is known to lie in row-major order from `base` on.
    pub is_dense: bool,
}

impl View {
    pub fn of(b: &mut Builder, item: &Item) -> Option<Self> {
        let memref = item.ty.memref()?;
        let mut scalars = item.scalars(b)?;
        let mut last = |count: usize| Some(scalars.split_off(scalars.len().checked_sub(count)?));
        let strides = last(memref.shape.len())?;
        let mut sizes = last(memref.shape.len())?;
        let offset = last(1)?[0];
        // What the type states stays a constant, even after a loop or a cast.
        restate(b, &mut sizes, &memref.shape);
        let mut view = Self::dense(b, Address::new(&scalars), memref, sizes)?;
        if let Some(layout) = &memref.layout {
            (view.offset, view.strides) = (offset, strides);
            restate(b, std::slice::from_mut(&mut view.offset), &[layout.offset]);
            restate(b, &mut view.strides, &layout.strides);
        }
        Some(view)
    }

    /// In row-major order.
    pub fn dense(b: &mut Builder, base: Address, memref: &MemRef, sizes: Vec<Value>) -> Option<Self> {
        let offset = b.constant(ir::Type::I64, 0);
        let mut stride = b.constant(ir::Type::I64, 1);
        let mut strides = vec![stride; sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            stride = b.binary(BinaryOp::Mul, stride, sizes[dimension]);
            strides[dimension - 1] = stride;
        }
        let element = memref.element.clone();
        let element_bytes = memref.element.size()?;
        Some(Self { base, offset, sizes, strides, element, element_bytes, is_dense: memref.layout.is_none() })
    }

    /// The view that a type describes. `dynamic` gives each `?`: the sizes, then the offset, then the strides.
    pub fn described(
        b: &mut Builder,
        base: Address,
        memref: &MemRef,
        mut dynamic: impl FnMut(&mut Builder, String) -> Option<Value>,
    ) -> Option<Self> {
        let mut number = |b: &mut Builder, known: Option<i64>, name| match known {
            Some(known) => Some(b.constant(ir::Type::I64, known as u64)),
            None => dynamic(b, name),
        };
        let sizes = memref.shape.iter().enumerate().map(|(at, &size)| number(b, size, format!("dim{at}")));
        let sizes = sizes.collect::<Option<_>>()?;
        let mut view = Self::dense(b, base, memref, sizes)?;
        if let Some(layout) = &memref.layout {
            view.offset = number(b, layout.offset, "offset".into())?;
            let strides = layout.strides.iter().enumerate().map(|(at, &it)| number(b, it, format!("stride{at}")));
            view.strides = strides.collect::<Option<_>>()?;
        }
        Some(view)
    }

    pub fn item(&self, b: &Builder, ty: &Type) -> Option<Item> {
        Item::of_scalars(b, ty, &[&self.base.scalars[..], &[self.offset], &self.sizes, &self.strides].concat())
    }

    /// How many elements after `base` the one at `indices` lies.
    pub fn position(&self, b: &mut Builder, indices: &[Value]) -> Value {
        indices.iter().zip(&self.strides).fold(self.offset, |position, (&index, &stride)| {
            let index = b.convert(index, ir::Sign::Signed, ir::Type::I64);
            let step = b.binary(BinaryOp::Mul, index, stride);
            b.binary(BinaryOp::Add, position, step)
        })
    }

    /// Indices that are left out are 0.
    pub fn address(&self, b: &mut Builder, indices: &[Value]) -> Address {
        let position = self.position(b, indices);
        self.base.advanced(b, position, self.element_bytes)
    }
}

fn restate(b: &mut Builder, values: &mut [Value], stated: &[Option<i64>]) {
    for (value, stated) in values.iter_mut().zip(stated) {
        *value = stated.map_or(*value, |stated| b.constant(ir::Type::I64, stated as u64));
    }
}
