//! Doing something for each element of a tensor, and keeping the results.
//!
//! What an `each` computes is gone when it ends, so results that matter are carried out in a private buffer.

use super::tensor::{Sampler, Tensor, count};
use super::{Item, Lowering};
use crate::flow::Builder;
use crate::front::mlir::syntax::Type;
use crate::ir::{self, Value};

/// No real tensor comes near, and an index has to fit an `i32`.
const MAX_ELEMENTS: u64 = 1 << 28;
/// A vector of up to this many elements is kept as so many values.
const MAX_LANES: u64 = 16;

/// Emits `visit` once, as the body of one `each`.
pub fn sweep(b: &mut Builder, shape: &[u64], visit: impl FnOnce(&mut Sampler<'_>, &[Value])) {
    let body = |b: &mut Builder, flat| {
        let mut sampler = Sampler::new(b);
        let index = sampler.unflatten(shape, flat);
        visit(&mut sampler, &index);
    };
    match count(shape) {
        1 => {
            let zero = b.constant(ir::Type::I32, 0);
            body(b, zero);
        }
        count @ ..=MAX_ELEMENTS => {
            let count = b.constant(ir::Type::I32, count);
            b.each(count, body);
        }
        _ => b.unsupported(&format!("a tensor of more than {MAX_ELEMENTS} elements")),
    }
}

/// A private buffer that holds a tensor.
#[derive(Clone)]
pub struct Scratch {
    start: Value,
    shape: Vec<u64>,
    ty: ir::Type,
}

impl Scratch {
    pub fn new(b: &mut Builder, name: &str, shape: &[u64], ty: ir::Type) -> Self {
        Self::at(b.stack_slot(name, count(shape).saturating_mul(ty.bytes())), shape, ty)
    }

    /// `start` must be usable everywhere.
    pub fn at(start: Value, shape: &[u64], ty: ir::Type) -> Self {
        Self { start, shape: shape.to_vec(), ty }
    }

    fn address(&self, s: &mut Sampler<'_>, index: &[Value]) -> Value {
        let flat = s.flatten(&self.shape, index);
        s.b.offset(self.start, flat, self.ty.bytes())
    }

    pub fn write(&self, s: &mut Sampler<'_>, index: &[Value], value: Value) {
        let address = self.address(s, index);
        s.b.store(address, value);
    }

    pub fn fill(&self, b: &mut Builder, from: &Tensor) {
        sweep(b, &self.shape, |s, index| {
            let value = s.at(from, index);
            self.write(s, index, value);
        });
    }

    /// What the buffer holds whenever it is sampled.
    pub fn contents(&self) -> Tensor {
        let scratch = self.clone();
        Tensor::rule(&self.shape, self.ty, Vec::new(), move |s, _, index| {
            let address = scratch.address(s, index);
            s.b.load(address, scratch.ty)
        })
    }
}

pub fn has_few_lanes(ty: &Type) -> bool {
    count(ty.shape()) <= if matches!(ty, Type::Vector(_)) { MAX_LANES } else { 1 }
}

impl Lowering<'_> {
    /// Runs `make` for each element here and now. The results are unknown unless `keep`.
    pub fn gather(
        &mut self,
        ty: &Type,
        keep: bool,
        name: &str,
        make: impl Fn(&mut Sampler<'_>, &[Value]) -> Value,
    ) -> Option<Item> {
        let shape = ty.shape();
        let element = ty.element().scalar()?;
        let tensor = if count(shape) == 1 || keep && has_few_lanes(ty) {
            let mut s = Sampler::new(&mut self.b);
            let lane = |lane| {
                let flat = s.index(lane);
                let index = s.unflatten(shape, flat);
                make(&mut s, &index)
            };
            Tensor::lanes(shape, element, &(0..count(shape)).map(lane).collect::<Vec<_>>())
        } else {
            let scratch = keep.then(|| Scratch::new(&mut self.b, name, shape, element));
            sweep(&mut self.b, shape, |s, index| {
                let value = make(s, index);
                scratch.iter().for_each(|scratch| scratch.write(s, index, value));
            });
            scratch.map_or_else(|| Tensor::unknown(shape, element, name), |scratch| scratch.contents())
        };
        Item::of_tensor(&mut self.b, ty, tensor)
    }

    /// Applies `compute` element by element. A scalar operand stands for every element.
    pub fn map(
        &mut self,
        operands: &[Item],
        element: &Type,
        compute: impl Fn(&mut Builder, &[Value]) -> Value + 'static,
    ) -> Option<Item> {
        let shaped = operands.iter().find(|operand| operand.ty.shaped().is_some());
        let ty = shaped.map_or_else(|| element.clone(), |operand| operand.ty.with_element(element.clone()));
        let inputs = operands.iter().map(Item::tensor).collect::<Option<Vec<_>>>()?;
        inputs.iter().all(|input| input.shape().is_empty() || input.shape() == ty.shape()).then_some(())?;
        let tensor = match inputs.iter().map(Tensor::uniform).collect::<Option<Vec<_>>>() {
            Some(values) => {
                let value = compute(&mut self.b, &values);
                Tensor::splat(ty.shape(), self.b.type_of(value), value)
            }
            None => Tensor::rule(ty.shape(), element.scalar()?, inputs, move |s, inputs, index| {
                let values: Vec<_> = inputs.iter().map(|input| s.at(input, &index[..input.shape().len()])).collect();
                compute(s.b, &values)
            }),
        };
        Item::of_tensor(&mut self.b, &ty, tensor)
    }
}
