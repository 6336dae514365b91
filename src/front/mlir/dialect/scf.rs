//! Structured control flow. Parallel loops are in `parallel`.

use super::Row;
use crate::front::mlir::lower::{Counted, Data, Item, Lowered, Lowering, Tensor, Use, count};
use crate::front::mlir::syntax::{Block, Definition};
use crate::ir::{self, BinaryOp, Comparison, Sign, Value};

pub const ROWS: &[Row] = &[
    ("scf.if", "a branch", |cx, call| either(cx, call, call.scalar(0)?)),
    ("scf.index_switch", "a branch on an index", |cx, call| {
        let (cases, selector) = (call.integers("cases").unwrap_or_default(), call.scalar(0)?);
        let tests = cases.iter().map(|&case| cx.b.compare_constant(Comparison::Equal, selector, case as u64));
        let tests: Vec<_> = tests.collect();
        // The default is the first region.
        cx.branches(&tests, |cx, side| cx.region(call.regions.get((side + 1) % (cases.len() + 1))?, Vec::new()))
    }),
    ("scf.for", "a loop", |cx, call| {
        let sign = if call.has("unsignedCmp") { Sign::Unsigned } else { Sign::Signed };
        let range = Counted { start: call.scalar(0)?, end: call.scalar(1)?, step: call.scalar(2)?, sign };
        counted(cx, call, range, &call.operands[3..])
    }),
    ("scf.while", "a loop with a test of its own", |cx, call| {
        let [before, after] = &call.regions[..] else { return None };
        let test = |cx: &mut Lowering<'_>, items| {
            let passed = cx.region(before, items)?;
            passed.split_first().and_then(|(condition, rest)| Some((condition.scalar()?, rest.to_vec())))
        };
        cx.repeat(&call.entry(0)?.arguments, &call.operands, test, |cx, items| cx.region(after, items))
    }),
    ("scf.execute_region memref.alloca_scope spirv.mlir.loop spirv.mlir.selection", "its region", |cx, call| {
        cx.region(call.regions.first()?, Vec::new())
    }),
];

/// The second region may be missing.
pub fn either(cx: &mut Lowering<'_>, call: &Use<'_>, condition: Value) -> Lowered {
    cx.branches(&[condition], |cx, side| {
        call.regions.get(side).map_or(Some(Vec::new()), |it| cx.region(it, Vec::new()))
    })
}

/// The body takes the counter and then the carried values.
pub fn counted(cx: &mut Lowering<'_>, call: &Use<'_>, range: Counted, initial: &[Item]) -> Lowered {
    let (region, body) = (call.regions.first()?, call.entry(0)?);
    let (counter, variables) = body.arguments.split_first().filter(|(_, rest)| rest.len() == initial.len())?;
    let strides: Vec<_> = (0..initial.len()).map(|at| Stride::of(cx, body, &variables[at], at, &initial[at])).collect();
    // A striding tensor is carried as the number of its steps.
    let zero = cx.integer(64, 0);
    let first = strides.iter().zip(initial).map(|(stride, item)| if stride.is_some() { &zero } else { item });
    let expand = |items: Vec<Item>| -> Lowered {
        let expand =
            |(stride, item): (&Option<Stride>, Item)| stride.as_ref().map_or(Some(item.clone()), |it| it.after(&item));
        strides.iter().zip(items).map(expand).collect()
    };
    let results = cx.count(range, &body.arguments, &first.cloned().collect::<Vec<_>>(), |cx, value, items| {
        let value = Item { ty: counter.ty.clone().unwrap_or(value.ty), data: value.data };
        let mut next = cx.region(region, [vec![value], expand(items.clone())?].concat())?;
        for ((next, steps), _) in next.iter_mut().zip(items).zip(&strides).filter(|(_, stride)| stride.is_some()) {
            *next = Item::new(steps.ty.clone(), cx.b.binary_constant(BinaryOp::Add, steps.scalar()?, 1));
        }
        Some(next)
    })?;
    expand(results)
}

/// A tensor to which each iteration adds one other tensor, whose elements differ.
struct Stride {
    start: Item,
    step: Tensor,
    /// The size of what a pointer points to, or 1.
    scale: u64,
}

impl Stride {
    fn of(cx: &Lowering<'_>, body: &Block, variable: &Definition, position: usize, start: &Item) -> Option<Self> {
        start.ty.shaped().filter(|shaped| count(&shaped.shape) > 1 && !start.ty.is_float())?;
        let next =
            body.producer(body.yielded().get(position)?.id).filter(|it| it.is("tt.addptr") || it.is("arith.addi"))?;
        let [moved, step] = &next.operands[..] else { return None };
        // Whatever the body itself defines has not been lowered yet, unless it has been before.
        let is_invariant = body.producer(step.id).is_none() && body.arguments.iter().all(|it| it.name.id != step.id);
        let step = cx.item(step.id).filter(|_| is_invariant && moved.id == variable.name.id)?.tensor()?;
        let scale = start.ty.element().pointee().map_or(Some(1), |pointee| pointee.size())?;
        (step.uniform().is_none() && step.shape() == start.ty.shape()).then(|| Self {
            start: start.clone(),
            step,
            scale,
        })
    }

    fn after(&self, steps: &Item) -> Option<Item> {
        let (start, scale) = (self.start.tensor()?, self.scale);
        let inputs = vec![start.clone(), self.step.clone(), steps.tensor()?];
        let tensor = Tensor::rule(start.shape(), start.ty(), inputs, move |s, inputs, index| {
            let (start, step, steps) = (s.at(&inputs[0], index), s.at(&inputs[1], index), s.at(&inputs[2], &[]));
            let ty = s.b.type_of(start);
            let [step, steps] = [step, steps].map(|it| s.b.convert(it, Sign::Signed, ir::Type::Int(ty.bits())));
            let distance = s.b.binary(BinaryOp::Mul, step, steps);
            if ty == ir::Type::Pointer {
                s.b.offset(start, distance, scale)
            } else {
                s.b.binary(BinaryOp::Add, start, distance)
            }
        });
        Some(Item { ty: self.start.ty.clone(), data: Data::Tensor(tensor) })
    }
}
