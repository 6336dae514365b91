//! Triton's loads, stores and atomics. Each is one `each` over its elements, and one that is masked off touches nothing.

use super::{tensors, tiles};
use crate::front::mlir::dialect::{Row, look_up, unknown};
use crate::front::mlir::lower::{
    Address, Counted, Item, Lowered, Lowering, Sampler, Tensor, Use, count, nothing, one, sweep,
};
use crate::front::mlir::syntax::{Definition, Type};
use crate::intrinsics::nvptx::memory::{ORDERINGS, SCOPES};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Max, Min, Or, Xor};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{self, Atomicity, Comparison, FloatOp, Update, Value};

pub const ROWS: &[Row] = &[
    row("tt.load", "a load through pointers or a block pointer", |cx, call| {
        let (cells, fallback) = match tiles::block(cx, call)? {
            Some(cells) => (cells.clone(), tiles::padding(cx, call, &cells)),
            None => (Cells::of(call.operands.first()?, call.operands.get(1))?, call.operands.get(2).cloned()),
        };
        one(cells.load(cx, call, fallback.as_ref())?)
    }),
    row("tt.store", "a store through pointers or a block pointer", |cx, call| {
        let cells = tiles::block(cx, call)?.or_else(|| Cells::of(call.operands.first()?, call.operands.get(2)))?;
        cells.store(cx, call.operands.get(1)?)
    }),
    row("tt.atomic_rmw", "atomic updates with a scope", |cx, call| {
        let [pointers, values] = call.take()?;
        read_modify_write(cx, call, Cells::of(pointers, call.operands.get(2))?, values)
    }),
    row("tt.atomic_cas", "atomic exchanges, where the values are as expected", |cx, call| {
        let [pointers, operands @ ..] = call.take::<3>()?;
        Cells::of(pointers, None)?.ordered(call)?.update(cx, call, Update::CompareExchange, operands)
    }),
    row("tt.atomic_load", "atomic loads", |cx, call| {
        one(Cells::of(call.operands.first()?, call.operands.get(1))?.ordered(call)?.load(cx, call, None)?)
    }),
    row("tt.atomic_store", "atomic stores", |cx, call| {
        Cells::of(call.operands.first()?, call.operands.get(2))?.ordered(call)?.store(cx, call.operands.get(1)?)
    }),
    row("tt.atomic_poll", "atomic loads until each gives what is expected; with a timeout, one load", poll),
    row("ttg.async_copy_global_to_local", "a load", |cx, call| {
        Cells::of(call.operands.first()?, call.group(2).first())?.touch(cx, call)
    }),
    row("amdg.buffer_load amdgpu.buffer_load", "a load at offsets from one pointer", |cx, call| {
        one(from_base(cx, call, 0, 3)?.load(cx, call, call.group(4).first())?)
    }),
    row("amdg.buffer_load_to_local amdgpu.buffer_load_to_local", "the same", |cx, call| {
        from_base(cx, call, 1, 3)?.touch(cx, call)
    }),
    row("amdg.buffer_store amdgpu.buffer_store", "a store at offsets from one pointer", |cx, call| {
        from_base(cx, call, 1, 4)?.store(cx, call.operands.first()?)
    }),
    row("amdg.buffer_atomic_rmw amdgpu.buffer_atomic_rmw", "atomic updates at offsets from one pointer", |cx, call| {
        let cells = from_base(cx, call, 0, 4)?;
        read_modify_write(cx, call, cells, call.operands.get(2)?)
    }),
    row(
        "amdg.buffer_atomic_cas amdgpu.buffer_atomic_cas",
        "atomic exchanges at offsets from one pointer",
        |cx, call| {
            let pointers = tensors::add(cx, call.operands.first()?, call.operands.get(1)?)?;
            Cells::of(&pointers, None)?.ordered(call)?.update(
                cx,
                call,
                Update::CompareExchange,
                call.operands.get(2..4)?,
            )
        },
    ),
];

/// In the order of their numbers, which start at 1.
const UPDATES: [(&str, Update); 11] = [
    ("", Update::Other),
    ("and", Update::Integer(And)),
    ("or", Update::Integer(Or)),
    ("xor", Update::Integer(Xor)),
    ("add", Update::Integer(Add)),
    ("fadd", Update::Float(FloatOp::Add)),
    ("max", Update::Integer(Max(Signed))),
    ("min", Update::Integer(Min(Signed))),
    ("umax", Update::Integer(Max(Unsigned))),
    ("umin", Update::Integer(Min(Unsigned))),
    ("exch", Update::Exchange),
];

/// The elements in memory that one operation reaches.
#[derive(Clone)]
pub struct Cells {
    pub pointers: Tensor,
    pub mask: Option<Tensor>,
    /// Of all the elements together.
    pub ty: Type,
    pub atomic: Option<Atomicity>,
}

impl Cells {
    fn of(pointers: &Item, mask: Option<&Item>) -> Option<Self> {
        let ty = pointers.ty.with_element(pointers.ty.element().pointee()?.clone());
        let mask = mask.map_or(Some(None), |mask| mask.tensor()?.broadcast(ty.shape()).map(Some))?;
        Some(Self { pointers: pointers.tensor()?, mask, ty, atomic: None })
    }

    fn ordered(self, call: &Use<'_>) -> Option<Self> {
        let ordering = call.attribute("sem")?.case(&["", "relaxed", "acquire", "release", "acq_rel"])?;
        let scope = call.attribute("scope")?.case(&["", "gpu", "cta", "sys"])?;
        let atomic = Atomicity { scope: look_up(SCOPES, scope)?, ordering: look_up(ORDERINGS, ordering)? };
        Some(Self { atomic: Some(atomic), ..self })
    }

    fn address(&self, s: &mut Sampler<'_>, index: &[Value]) -> Address {
        let mask = self.mask.as_ref().map(|mask| s.at(mask, index));
        Address::new(&[s.at(&self.pointers, index)]).masked(mask).atomic(self.atomic)
    }

    fn values(&self, item: &Item) -> Option<Tensor> {
        let tensor = item.tensor().filter(|tensor| Some(tensor.ty()) == self.ty.element().scalar())?;
        tensor.reshape(self.ty.shape()).or_else(|| tensor.broadcast(self.ty.shape()))
    }

    pub fn load(&self, cx: &mut Lowering<'_>, call: &Use<'_>, fallback: Option<&Item>) -> Option<Item> {
        let element = self.ty.element().scalar()?;
        let keep = cx.keeps(call.results.first()?, &self.ty);
        let fallback = fallback.map_or(Some(None), |fallback| self.values(fallback).map(Some))?;
        cx.gather(&self.ty, keep, call.result_name(), |s, index| {
            let address = self.address(s, index);
            let loaded = address.load(s.b, &[element])[0];
            let Some((enabled, fallback)) = address.mask.zip(fallback.as_ref()) else { return loaded };
            let fallback = s.at(fallback, index);
            s.b.select(enabled, loaded, fallback)
        })
    }

    /// A load into the program's own memory.
    pub fn touch(&self, cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
        let element = self.ty.element().scalar()?;
        sweep(&mut cx.b, self.ty.shape(), |s, index| drop(self.address(s, index).load(s.b, &[element])));
        unknown(cx, call)
    }

    pub fn store(&self, cx: &mut Lowering<'_>, values: &Item) -> Lowered {
        let values = self.values(values)?;
        sweep(&mut cx.b, self.ty.shape(), |s, index| {
            let value = s.at(&values, index);
            self.address(s, index).store(s.b, &[value]);
        });
        nothing()
    }

    /// Gives the old values, if the operation has a result for them.
    pub fn update(&self, cx: &mut Lowering<'_>, call: &Use<'_>, update: Update, operands: &[Item]) -> Lowered {
        let update = if matches!(update, Update::Float(_)) && !self.ty.is_ieee() { Update::Other } else { update };
        let operands = operands.iter().map(|operand| self.values(operand)).collect::<Option<Vec<_>>>()?;
        let element = self.ty.element().scalar()?;
        let keep = call.results.iter().any(|it| cx.keeps(it, &self.ty));
        let old = cx.gather(&self.ty, keep, call.result_name(), |s, index| {
            let operands: Vec<_> = operands.iter().map(|operand| s.at(operand, index)).collect();
            self.address(s, index).update(s.b, update, &operands, element)
        })?;
        Some(vec![old; call.results.len()])
    }
}

fn read_modify_write(cx: &mut Lowering<'_>, call: &Use<'_>, cells: Cells, values: &Item) -> Lowered {
    let name = call.attribute("atomic_rmw_op")?.case(&UPDATES.map(|(name, _)| name));
    let update = name.and_then(|name| look_up(&UPDATES, name)).unwrap_or(Update::Other);
    cells.ordered(call)?.update(cx, call, update, std::slice::from_ref(values))
}

/// `pointers, expected [, timeout]`
fn poll(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let cells = Cells::of(call.operands.first()?, None)?.ordered(call)?;
    let expected = cells.values(call.operands.get(1)?)?;
    let ty = cells.ty.with_element(Type::BOOL);
    let is_met = |s: &mut Sampler<'_>, index: &[Value]| {
        let found = cells.address(s, index).load(s.b, &[expected.ty()])[0];
        let expected = s.at(&expected, index);
        s.b.compare(Comparison::Equal, found, expected)
    };
    if call.operands.len() > 2 {
        return one(cx.gather(&ty, true, call.result_name(), is_met)?);
    }
    let range = Counted::constant(&mut cx.b, 0, count(ty.shape()));
    cx.count(range, &[Definition::named("element")], &[], |cx, element, _| {
        let test = |cx: &mut Lowering<'_>, _| {
            let mut s = Sampler::new(&mut cx.b);
            let index = s.unflatten(ty.shape(), element.scalar()?);
            let is_met = is_met(&mut s, &index);
            Some((cx.b.not(is_met), Vec::new()))
        };
        cx.repeat(&[], &[], test, |_, _| nothing())
    })?;
    let always = Tensor::splat(ty.shape(), ir::Type::BOOL, cx.b.constant(ir::Type::BOOL, 1));
    one(Item::of_tensor(&mut cx.b, &ty, always)?)
}

/// From the pointer at `position`, the offsets after it, and the mask in its group.
fn from_base(cx: &mut Lowering<'_>, call: &Use<'_>, position: usize, mask: usize) -> Option<Cells> {
    let pointers = tensors::add(cx, call.operands.get(position)?, call.operands.get(position + 1)?)?;
    Cells::of(&pointers, call.group(mask).first())
}
