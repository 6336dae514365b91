//! What an MLIR value has been lowered to.

use std::rc::Rc;

use super::tensor::{Sampler, Tensor};
use crate::flow::Builder;
use crate::front::mlir::syntax::Type;
use crate::ir::{self, Value};

#[derive(Clone)]
pub struct Item {
    pub ty: Type,
    pub data: Data,
}

#[derive(Clone)]
pub enum Data {
    /// As [`Type::scalars`] lists them.
    Scalars(Rc<[Value]>),
    /// For every vector or tensor of scalars.
    Tensor(Tensor),
}

impl Item {
    pub fn new(ty: Type, value: Value) -> Self {
        Self { ty, data: Data::Scalars([value].into()) }
    }

    pub fn index(value: Value) -> Self {
        Self::new(Type::Index, value)
    }

    /// A value of which nothing is kept, such as a token.
    pub fn opaque(ty: Type) -> Self {
        Self { ty, data: Data::Scalars([].into()) }
    }

    /// `None` unless the values fit the type.
    pub fn of_scalars(b: &Builder, ty: &Type, values: &[Value]) -> Option<Self> {
        b.have_types(values, &ty.scalars()?).then_some(())?;
        let data = match ty.tensor_element() {
            Some(element) => Data::Tensor(Tensor::lanes(ty.shape(), element, values)),
            None => Data::Scalars(values.into()),
        };
        Some(Self { ty: ty.clone(), data })
    }

    /// A tensor without dimensions may stand for a scalar.
    pub fn of_tensor(b: &mut Builder, ty: &Type, tensor: Tensor) -> Option<Self> {
        (tensor.shape() == ty.shape() && ty.element().scalar()? == tensor.ty()).then_some(())?;
        Some(match ty.shaped() {
            Some(_) => Self { ty: ty.clone(), data: Data::Tensor(tensor) },
            None => Self::new(ty.clone(), Sampler::new(b).at(&tensor, &[])),
        })
    }

    /// Each scalar comes from `make`.
    pub fn filled(b: &mut Builder, ty: &Type, mut make: impl FnMut(&mut Builder, ir::Type) -> Value) -> Option<Self> {
        let values: Vec<_> = ty.scalars()?.into_iter().map(|ty| make(b, ty)).collect();
        Self::of_scalars(b, ty, &values)
    }

    pub fn unknown(b: &mut Builder, ty: &Type, what: &str) -> Self {
        match ty.tensor_element() {
            Some(element) => Self { ty: ty.clone(), data: Data::Tensor(Tensor::unknown(ty.shape(), element, what)) },
            None => Self::filled(b, ty, |b, ty| b.unknown(what, ty)).unwrap_or_else(|| Self::opaque(ty.clone())),
        }
    }

    /// Gives a type to the result of an operation whose syntax is not known.
    pub fn or_unknown(&self, b: &mut Builder, ty: &Type) -> Self {
        if let Type::Opaque(what) = &self.ty { Self::unknown(b, ty, what) } else { self.clone() }
    }

    pub fn scalar(&self) -> Option<Value> {
        if let Data::Scalars(values) = &self.data {
            values.first().copied().filter(|_| values.len() == 1)
        } else {
            None
        }
    }

    /// A scalar counts as a tensor without dimensions.
    pub fn tensor(&self) -> Option<Tensor> {
        match &self.data {
            Data::Tensor(tensor) => Some(tensor.clone()),
            Data::Scalars(_) => Some(Tensor::splat(&[], self.ty.scalar()?, self.scalar()?)),
        }
    }

    pub fn scalars(&self, b: &mut Builder) -> Option<Vec<Value>> {
        match &self.data {
            Data::Scalars(values) => Some(values.to_vec()),
            Data::Tensor(tensor) => Sampler::new(b).lanes(tensor),
        }
    }
}

impl Type {
    /// The type of the elements, if a value of this type is kept as a [`Tensor`].
    pub fn tensor_element(&self) -> Option<ir::Type> {
        self.shaped()?.element.scalar()
    }
}
