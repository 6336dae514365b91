//! Finds the values that can decide an address, a mask, a branch or an assertion.
//!
//! Keeping the contents of a tensor costs a buffer, so the others are forgotten. That loses precision, never soundness.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::front::mlir::syntax::{Block, Definition, Name, Operation, ValueId};

/// Operations whose operands flow only into their results, and the dialects in which all do.
const PURE: &str = "arith math index ub builtin \
    tt.get_program_id tt.get_num_programs tt.make_range \
    tt.splat tt.unsplat tt.broadcast tt.expand_dims tt.reshape tt.trans tt.cat tt.join tt.split tt.gather tt.addptr \
    tt.bitcast tt.fp_to_fp tt.int_to_ptr tt.ptr_to_int tt.clampf tt.precise_sqrt tt.precise_divf tt.mulhiui \
    tt.extern_elementwise tt.reduce tt.scan ttg.convert_layout gluon.set_auto_layout \
    vector.broadcast vector.splat vector.extract vector.insert vector.extract_strided_slice vector.shape_cast \
    vector.insert_strided_slice vector.transpose vector.shuffle vector.fma vector.reduction vector.multi_reduction";

/// Operations whose results are not modelled, so that their operands do not matter.
const BLIND: &str = "tt.dot tt.dot_scaled tt.print tt.histogram tt.elementwise_inline_asm ttg ttng vector.contract \
    vector.outerproduct vector.print nvgpu.mma.sync amdgpu.mfma amdgpu.wmma";

/// Operations that write one operand to memory, by its position. Loads from there do not see it through.
const STORED: &[(&str, usize)] = &[
    ("tt.store tt.atomic_rmw tt.descriptor_store tt.descriptor_reduce tt.experimental_descriptor_store", 1),
    ("amdg.buffer_atomic_rmw amdgpu.buffer_atomic_rmw", 2),
    ("amdg.buffer_store amdgpu.buffer_store vector.store vector.transfer_write", 0),
];

const FOLDING: &str = "arith.remsi arith.remui arith.minsi arith.minui";

/// Whether lowering it twice gives the same values, and nothing else.
pub fn is_pure(operation: &Operation) -> bool {
    operation.is_among(PURE) && operation.regions.is_empty() && operation.integer("pure") != Some(0)
}

#[derive(Default)]
pub struct Demand {
    needed: FxHashSet<ValueId>,
    /// The functions that have been looked at, by offset.
    seen: FxHashSet<usize>,
}

impl Demand {
    pub fn needs(&self, value: ValueId) -> bool {
        self.needed.contains(&value)
    }

    pub fn include(&mut self, function: &Operation) {
        if !self.seen.insert(function.offset) {
            return;
        }
        let mut flows = Flows::default();
        function.walk(&mut |operation| flows.add(operation));
        flows.keep_data_of_folded_stores();
        while let Some(value) = flows.roots.pop() {
            if self.needed.insert(value) {
                flows.roots.extend(flows.sources.remove(&value).unwrap_or_default());
            }
        }
    }
}

#[derive(Default)]
struct Flows {
    roots: Vec<ValueId>,
    sources: FxHashMap<ValueId, Vec<ValueId>>,
    /// The results of operations that map several indices to one, and those of folds.
    folded: FxHashSet<ValueId>,
    reduced: FxHashSet<ValueId>,
    /// The pointers and the values of each store.
    stores: Vec<[ValueId; 2]>,
}

impl Flows {
    /// Where several elements may be stored to one place, whether they agree decides if that is a race.
    fn keep_data_of_folded_stores(&mut self) {
        for [pointers, values] in std::mem::take(&mut self.stores) {
            if self.rests_on(pointers, &self.folded) && !self.rests_on(values, &self.reduced) {
                self.roots.push(values);
            }
        }
    }

    fn rests_on(&self, value: ValueId, wanted: &FxHashSet<ValueId>) -> bool {
        let mut seen = FxHashSet::default();
        let mut open = vec![value];
        while let Some(value) = open.pop() {
            if wanted.contains(&value) {
                return true;
            }
            if seen.insert(value) {
                open.extend(self.sources.get(&value).into_iter().flatten());
            }
        }
        false
    }

    fn add(&mut self, operation: &Operation) {
        let operands = &operation.operands[..];
        let results = &operation.results[..];
        let arguments = |region| operation.entry(region).map_or(&[][..], |block| &block.arguments);
        let yielded = |region| operation.entry(region).map_or(&[][..], Block::yielded);
        let tensors =
            results.iter().filter(|it| it.ty.as_ref().is_none_or(|ty| !ty.shape().is_empty())).map(|it| it.name.id);
        match (&*operation.name, operands) {
            ("tt.store", [pointers, values, ..]) => self.stores.push([pointers.id, values.id]),
            _ if operation.is_among(FOLDING) => self.folded.extend(tensors),
            _ if !operation.regions.is_empty() => self.reduced.extend(results.iter().map(|result| result.name.id)),
            _ => {}
        }
        match &*operation.name {
            "scf.for" | "affine.for" => {
                let (bounds, initial) = operands.split_at(operands.len().saturating_sub(results.len()));
                let carried = arguments(0).get(1..).unwrap_or_default();
                self.require(bounds);
                self.pass(initial, carried);
                self.pass(yielded(0), carried);
                self.pass(&carried.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), results);
            }
            "scf.while" => {
                let (condition, forwarded) = yielded(0).split_at(yielded(0).len().min(1));
                self.require(condition);
                self.pass(operands, arguments(0));
                self.pass(yielded(1), arguments(0));
                self.pass(forwarded, arguments(1));
                self.pass(forwarded, results);
            }
            "scf.if" | "affine.if" | "scf.index_switch" | "scf.execute_region" | "ttg.warp_specialize" => {
                self.require(operands);
                operation.blocks().for_each(|block| self.pass(block.yielded(), results));
            }
            "scf.yield" | "affine.yield" | "scf.condition" | "ttg.warp_yield" => {}
            _ if operation.is_among(PURE) => results.iter().for_each(|result| self.feed(operands, result)),
            "ttg.async_copy_global_to_local" | "ttng.async_tma_gather" | "ttng.async_tma_scatter" => {
                self.require(operands)
            }
            _ if operation.is_among(BLIND) => {}
            _ => {
                let stored = STORED.iter().find(|(names, _)| operation.is_among(names)).map(|&(_, position)| position);
                let others = operands.iter().enumerate().filter(|&(position, _)| Some(position) != stored);
                self.roots.extend(others.map(|(_, operand)| operand.id));
            }
        }
    }

    fn require(&mut self, values: &[Name]) {
        self.roots.extend(values.iter().map(|value| value.id));
    }

    fn feed(&mut self, values: &[Name], target: &Definition) {
        self.sources.entry(target.name.id).or_default().extend(values.iter().map(|value| value.id));
    }

    fn pass(&mut self, values: &[Name], targets: &[Definition]) {
        values.chunks(1).zip(targets).for_each(|(value, target)| self.feed(value, target));
    }
}
