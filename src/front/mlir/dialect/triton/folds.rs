//! Reductions and scans. One whose result matters runs as a loop along its axis, and any other is unknown.

use itertools::Itertools;

use crate::front::mlir::dialect::Row;
use crate::front::mlir::lower::{Counted, Item, Lowered, Lowering, Sampler, Scratch, Tensor, Use, count, nothing};
use crate::front::mlir::syntax::{Definition, Operation, Type};
use crate::intrinsics::table::row;
use crate::ir::{self, BinaryOp, Comparison, Sign, Value};

pub const ROWS: &[Row] = &[
    row("tt.reduce tt.scan", "elements combined along one dimension", fold),
    row("tt.map_elementwise", "if its body only computes, unknown values", |cx, call| {
        has_pure_body(call).then(|| cx.unknown_results(call))
    }),
];

/// Operations that give one of their last two operands.
const CHOICES: &[&str] = &["arith.select", "arith.minsi", "arith.minui", "arith.maxsi", "arith.maxui"];

struct Fold<'f> {
    call: &'f Use<'f>,
    /// Each operand as rows along the axis.
    inputs: Vec<Tensor>,
    length: u64,
}

fn fold(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let axis = call.integer("axis")?;
    let shape = call.operands.first()?.ty.shape();
    let types = call.result_types().filter(|it| it.len() == call.operands.len())?;
    let is_scan = call.is("tt.scan");
    if has_pure_body(call) && !call.results.iter().zip(&types).any(|(result, ty)| cx.keeps(result, ty)) {
        return Some(cx.unknown_results(call));
    }
    let order = (0..shape.len() as i64).filter(|&dimension| dimension != axis).chain([axis]).collect_vec();
    let length = *shape.get(usize::try_from(axis).ok()?)?;
    let rows = count(shape) / length;
    let turned = order.iter().map(|&it| shape[it as usize]).collect_vec();
    let in_rows = |operand: &Item| operand.tensor()?.transpose(&order)?.reshape(&[rows, length]);
    let fold = Fold { call, inputs: call.operands.iter().map(in_rows).collect::<Option<_>>()?, length };
    if rows == 1 && !is_scan {
        let row = cx.b.constant(ir::Type::I32, 0);
        let totals = fold.row(cx, row, &[])?;
        let total = |(ty, total): (&Type, Item)| Item::of_tensor(&mut cx.b, ty, total.tensor()?.broadcast(ty.shape())?);
        return types.iter().zip(totals).map(total).collect();
    }
    let kept = [rows, if is_scan { length } else { 1 }];
    let outputs =
        fold.inputs.iter().map(|it| Scratch::new(&mut cx.b, call.result_name(), &kept, it.ty())).collect_vec();
    let range = Counted::constant(&mut cx.b, 0, rows);
    cx.count(range, &[Definition::named("row")], &[], |cx, row, _| {
        let row = row.scalar()?;
        let totals = fold.row(cx, row, if is_scan { &outputs } else { &[] })?;
        let zero = cx.b.constant(ir::Type::I32, 0);
        write(cx, if is_scan { &[] } else { &outputs }, [row, zero], &totals).and_then(|()| nothing())
    })?;
    let back = (0..order.len() as i64).sorted_by_key(|&place| order[place as usize]).collect_vec();
    let result = |(ty, output): (&Type, Scratch)| {
        let rows = output.contents();
        let tensor = if is_scan { rows.reshape(&turned)?.transpose(&back)? } else { rows.reshape(ty.shape())? };
        Item::of_tensor(&mut cx.b, ty, tensor)
    };
    types.iter().zip(outputs).map(result).collect()
}

fn write(cx: &mut Lowering<'_>, outputs: &[Scratch], index: [Value; 2], values: &[Item]) -> Option<()> {
    let mut s = Sampler::new(&mut cx.b);
    outputs.iter().zip(values).try_for_each(|(output, value)| value.scalar().map(|it| output.write(&mut s, &index, it)))
}

impl Fold<'_> {
    /// Where the elements of one step lie, and what they are.
    fn elements(&self, cx: &mut Lowering<'_>, row: Value, step: Value) -> ([Value; 2], Vec<Item>) {
        let last = cx.b.constant(ir::Type::I32, self.length - 1);
        let index = [row, if self.call.has("reverse") { cx.b.binary(BinaryOp::Sub, last, step) } else { step }];
        let mut s = Sampler::new(&mut cx.b);
        let item = |(input, operand): (&Tensor, &Item)| Item::new(operand.ty.element().clone(), s.at(input, &index));
        (index, self.inputs.iter().zip(&self.call.operands).map(item).collect())
    }

    /// Gives the totals of a row, and writes those of each of its prefixes to `outputs`.
    ///
    /// A total that is just one of the elements, such as the greatest, is given as the element at the step that
    /// last changed it. The prover then knows of it whatever it knows of all elements.
    fn row(&self, cx: &mut Lowering<'_>, row: Value, outputs: &[Scratch]) -> Lowered {
        let combiner = self.call.regions.first()?;
        let operands = self.inputs.len();
        let zero = cx.integer(32, 0);
        let (index, first) = self.elements(cx, row, zero.scalar()?);
        write(cx, outputs, index, &first)?;
        let names = ["step"].into_iter().chain(vec!["total"; operands]).chain(vec!["changed"; operands]);
        let variables = names.map(Definition::named).collect_vec();
        let initial = [first, vec![zero; operands]].concat();
        let range = Counted::constant(&mut cx.b, 1, self.length);
        let mut totals = cx.count(range, &variables, &initial, |cx, step, mut totals| {
            let changed = totals.split_off(operands);
            let (index, next) = self.elements(cx, row, step.scalar()?);
            let mut new = cx.region(combiner, [totals.clone(), next].concat()).filter(|new| new.len() == operands)?;
            write(cx, outputs, index, &new)?;
            for at in 0..operands {
                let is_same = cx.b.compare(Comparison::Equal, totals[at].scalar()?, new[at].scalar()?);
                new.push(Item::new(step.ty.clone(), cx.b.select(is_same, changed[at].scalar()?, step.scalar()?)));
            }
            Some(new)
        })?;
        for (at, changed) in totals.split_off(operands).into_iter().enumerate() {
            if is_choice(self.call, at).is_some() {
                let step = cx.b.binary_constant(BinaryOp::Min(Sign::Unsigned), changed.scalar()?, self.length - 1);
                totals[at] = self.elements(cx, row, step).1.swap_remove(at);
            }
        }
        Some(totals)
    }
}

/// Whether the combiner gives, for this operand, one of the two values that it gets for it.
fn is_choice(fold: &Operation, position: usize) -> Option<()> {
    let body = fold.entry(0)?;
    let choice = body.producer(body.yielded().get(position)?.id).filter(|it| CHOICES.contains(&&*it.name))?;
    let own = [body.arguments.get(position)?, body.arguments.get(position + fold.operands.len())?];
    choice.operands.last_chunk::<2>()?.iter().all(|it| own.iter().any(|own| own.name.id == it.id)).then_some(())
}

fn has_pure_body(operation: &Operation) -> bool {
    operation.children().all(|inner| {
        let only_computes = matches!(inner.dialect(), "arith" | "math") || inner.has("pure");
        let only_chooses = matches!(&*inner.name, "scf.if" | "cf.br" | "cf.cond_br") || inner.ends_region();
        (only_computes || only_chooses) && has_pure_body(inner)
    })
}
