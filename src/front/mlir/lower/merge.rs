//! Joins the values of paths that only go forward: the sides of a branch, the returns of a function.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Data, Item, Lowered, Lowering, Tensor};
use crate::flow::{BlockId, Variable};
use crate::front::mlir::syntax::Type;
use crate::ir::{self, Value};

/// A path that has reached the join. Its block stays open, since how values are joined depends on all paths.
pub struct Arm {
    block: BlockId,
    items: Vec<Item>,
}

/// The variables that the arms set, and the code after the join reads.
struct Join<'j, 'a> {
    lowering: &'j mut Lowering<'a>,
    arms: &'j [Arm],
    after: BlockId,
    /// Values from this index on may be defined inside an arm.
    first_inside: usize,
}

impl Lowering<'_> {
    /// Ends the current path.
    pub fn arm(&mut self, items: Vec<Item>) -> Arm {
        let block = self.b.block();
        self.b.jump(block);
        Arm { block, items }
    }

    /// Goes on after `arms`, which parted when there were `first_inside` values.
    pub fn merge(&mut self, arms: &[Arm], first_inside: usize) -> Lowered {
        let Some((first, others)) = arms.split_first() else { return Some(Vec::new()) };
        if others.is_empty() {
            self.b.switch_to(first.block);
            return Some(first.items.clone());
        }
        others.iter().all(|arm| arm.items.len() == first.items.len()).then_some(())?;
        let after = self.b.block();
        let mut join = Join { lowering: self, arms, after, first_inside };
        let items = (0..first.items.len()).map(|position| join.item(position)).collect();
        for arm in arms {
            self.b.switch_to(arm.block);
            self.b.jump(after);
        }
        self.b.switch_to(after);
        items
    }
}

impl Join<'_, '_> {
    fn item(&mut self, position: usize) -> Option<Item> {
        let types = self.arms.iter().map(|arm| &arm.items[position].ty);
        let ty = types.find_or_first(|ty| !matches!(ty, Type::Opaque(_)))?;
        let items = self.arms.iter().map(|arm| self.lowering.b.at_entry(|b| arm.items[position].or_unknown(b, ty)));
        let items = items.collect_vec();
        if let Data::Tensor(first) = &items[0].data {
            let alike = |tensor: &Tensor| tensor.shape() == first.shape() && tensor.ty() == first.ty();
            let tensors = items.iter().map(|item| item.tensor().filter(alike)).collect::<Option<Vec<_>>>()?;
            return Some(Item { ty: ty.clone(), data: Data::Tensor(self.tensor(&tensors)) });
        }
        let lists = items.iter().map(|item| item.scalars(&mut self.lowering.b)).collect::<Option<Vec<_>>>()?;
        let length = lists.iter().map(Vec::len).all_equal_value().ok()?;
        let values = (0..length).map(|lane| self.scalar(&lists.iter().map(|list| list[lane]).collect_vec()));
        Some(Item { ty: ty.clone(), data: Data::Scalars(values.collect()) })
    }

    /// One value from each arm.
    fn scalar(&mut self, values: &[Value]) -> Value {
        let b = &mut self.lowering.b;
        let variable = b.variable(b.type_of(values[0]), None);
        for (arm, &value) in self.arms.iter().zip(values) {
            b.switch_to(arm.block);
            b.set(variable, value);
        }
        b.switch_to(self.after);
        b.get(variable)
    }

    fn tensor(&mut self, tensors: &[Tensor]) -> Tensor {
        let shape = tensors[0].shape();
        let ty = tensors[0].ty();
        if let Some(values) = tensors.iter().map(Tensor::uniform).collect::<Option<Vec<_>>>() {
            return Tensor::splat(shape, ty, self.scalar(&values));
        }
        let (bases, amounts): (Vec<_>, Vec<_>) =
            tensors.iter().map(|tensor| self.lowering.b.at_entry(|b| tensor.as_shift(b))).unzip();
        if bases.iter().all(|base| base.is(&bases[0])) {
            return bases[0].shifted(self.scalar(&amounts));
        }
        let numbers = (0..tensors.len() as u64).map(|arm| self.lowering.b.at_entry(|b| b.constant(ir::Type::I32, arm)));
        let numbers = numbers.collect_vec();
        let mut exits = FxHashMap::default();
        let mut inputs = (0..tensors.len()).map(|arm| self.exported(arm, &tensors[arm], &mut exits)).collect_vec();
        inputs.push(Tensor::splat(&[], ir::Type::I32, self.scalar(&numbers)));
        Tensor::rule(shape, ty, inputs, |s, inputs, index| {
            let taken = s.at(&inputs[inputs.len() - 1], &[]);
            s.pick(taken, inputs.len() - 1, |s, arm| s.at(&inputs[arm], index))
        })
    }

    /// The tensor in terms of scalars that can be read after the join. Arms share the variables in `exits`.
    fn exported(&mut self, arm: usize, tensor: &Tensor, exits: &mut FxHashMap<ir::Type, Vec<Variable>>) -> Tensor {
        let b = &mut self.lowering.b;
        let mut used = FxHashMap::<ir::Type, usize>::default();
        let mut export = |value: Value| {
            let ty = b.type_of(value);
            if value.index() < self.first_inside {
                return value;
            }
            if let Some(bits) = b.constant_of(value) {
                return b.at_entry(|b| b.constant(ty, bits));
            }
            let variables = exits.entry(ty).or_default();
            let used = used.entry(ty).or_default();
            if *used == variables.len() {
                variables.push(b.variable(ty, None));
            }
            let variable = variables[std::mem::replace(used, *used + 1)];
            b.switch_to(self.arms[arm].block);
            b.set(variable, value);
            b.switch_to(self.after);
            b.get(variable)
        };
        tensor.replacing(&mut export, &mut FxHashMap::default())
    }
}
