//! Outlines a launch that lies inside a function, by giving it the values that it captures.
//!
//! What is computed from the function's arguments is computed again. Anything else becomes a parameter,
//! as it would if the kernel were outlined.

use rustc_hash::FxHashSet;

use super::Lowering;
use crate::front::label::Label;
use crate::front::mlir::syntax::{Definition, Operation, Region, Type, ValueId};
use crate::ir::{BinaryOp, Comparison, Sign, Value};

/// Operations without an effect that a kernel could see, and the dialects in which all are such.
pub(super) const RECOMPUTED: &str = "arith index math affine.apply affine.min affine.max affine.delinearize_index \
    affine.linearize_index llvm.mlir.constant memref.dim memref.rank memref.cast memref.subview memref.view \
    memref.reinterpret_cast memref.collapse_shape memref.expand_shape memref.transpose memref.memory_space_cast \
    memref.assume_alignment memref.extract_strided_metadata memref.get_global memref.alloc memref.alloca gpu.alloc \
    vector.broadcast vector.splat vector.constant_mask vector.create_mask vector.step";

impl Lowering<'_> {
    pub(super) fn captured_values(&mut self) -> Option<()> {
        let site = self.site;
        let kernel = self.site.kernel();
        let function = site.function()?;
        let around = site.path.iter().copied().skip_while(|it| it.offset != function.offset);
        let around: Vec<_> = around.filter(|it| it.offset != kernel.offset).collect();
        let mut wanted = FxHashSet::default();
        kernel.walk(&mut |operation| wanted.extend(operation.operands.iter().map(|it| it.id)));
        for &outer in around.iter().rev() {
            for operation in outer.blocks().collect::<Vec<_>>().iter().rev().flat_map(|it| it.operations.iter().rev()) {
                if operation.is_among(RECOMPUTED) && operation.results.iter().any(|it| wanted.contains(&it.name.id)) {
                    wanted.extend(operation.operands.iter().map(|it| it.id));
                }
            }
            if outer.is("scf.for") || outer.is("scf.if") {
                wanted.extend(outer.operands.iter().take(3).map(|it| it.id));
            }
        }
        self.is_on_host = true;
        let arguments = self.parameters(function)?;
        self.bind(&function.entry(0)?.arguments, arguments)?;
        for (at, &outer) in around.iter().enumerate() {
            let inner = around.get(at + 1).copied().unwrap_or(kernel);
            let holds_inner = |region: &&Region| {
                region.blocks.iter().flat_map(|block| &block.operations).any(|it| it.offset == inner.offset)
            };
            let (side, region) = outer.regions.iter().enumerate().find(|(_, region)| holds_inner(region))?;
            for block in &region.blocks {
                // A custom form gives the types of a `for` loop's variables only as those of its results.
                let mut arguments = block.arguments.clone();
                if outer.is_among("scf.for affine.for") {
                    for (argument, result) in arguments.iter_mut().skip(1).zip(&outer.results) {
                        argument.ty = argument.ty.take().or_else(|| result.ty.clone());
                    }
                }
                let counter = outer.ty("counter").cloned().unwrap_or(Type::Index);
                let implied = if outer.is("scf.while") { Type::Opaque(outer.name.clone()) } else { counter };
                self.choose_on_host(&arguments, &wanted, &implied)?;
                for operation in block.operations.iter().take_while(|it| it.offset != inner.offset) {
                    let is_wanted = operation.results.iter().any(|it| wanted.contains(&it.name.id));
                    if is_wanted && operation.is_among(RECOMPUTED) {
                        self.locate(operation);
                        let results = self.meaning(&self.call_of(operation));
                        results.and_then(|results| self.bind(&operation.results, results));
                    }
                    self.choose_on_host(&operation.results, &wanted, &Type::Opaque(operation.name.clone()))?;
                }
            }
            self.assume_reached(outer, side);
        }
        self.is_on_host = false;
        Some(())
    }

    /// Makes parameters of the wanted values that are still missing. `implied` is the type that a custom form leaves out.
    fn choose_on_host(
        &mut self,
        definitions: &[Definition],
        wanted: &FxHashSet<ValueId>,
        implied: &Type,
    ) -> Option<()> {
        for definition in definitions {
            if wanted.contains(&definition.name.id) && self.item(definition.name.id).is_none() {
                let name =
                    definition.name.of_source().map_or_else(|| format!("host_{}", definition.name.text), str::to_owned);
                let item = self.parameter(Label { name, position: None }, definition.ty.as_ref().unwrap_or(implied))?;
                self.items.insert(definition.name.id, item);
            }
        }
        Some(())
    }

    /// What holds wherever this region of a loop or branch runs.
    fn assume_reached(&mut self, outer: &Operation, side: usize) -> Option<()> {
        let call = self.call_of(outer);
        let facts: Vec<Value> = match &*outer.name {
            "scf.if" => vec![self.b.compare_constant(Comparison::NotEqual, call.scalar(0)?, side as u64)],
            "scf.for" if !outer.has("unsignedCmp") => {
                let counter = self.item(outer.entry(0)?.arguments.first()?.name.id)?.scalar()?;
                let start = call.scalar(0)?;
                let end = call.scalar(1)?;
                let step = call.scalar(2)?;
                let b = &mut self.b;
                (b.type_of(counter) == b.type_of(start)).then_some(())?;
                let distance = b.binary(BinaryOp::Sub, counter, start);
                let rest = b.binary(BinaryOp::Rem(Sign::Unsigned), distance, step);
                vec![
                    b.compare(Comparison::LessEqual(Sign::Signed), start, counter),
                    b.compare(Comparison::Less(Sign::Signed), counter, end),
                    b.compare_constant(Comparison::Equal, rest, 0),
                ]
            }
            _ => Vec::new(),
        };
        facts.into_iter().for_each(|fact| self.b.assume(fact));
        Some(())
    }
}
