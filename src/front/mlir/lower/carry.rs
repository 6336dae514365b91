//! Values that go round a loop, or into the arguments of a block.
//!
//! A tensor of pointers usually moves by one amount in each iteration. It is then carried as the tensor that it
//! started from and a scalar, which the prover can put in closed form. That is a guess: where the body shows it wrong,
//! the variable is marked irregular, and the kernel is lowered again with a buffer for it.

use super::{Data, Item, Lowering, Scratch, Tensor, has_few_lanes};
use crate::flow::Variable;
use crate::front::mlir::syntax::{Definition, Type};

pub struct Carrier<'o> {
    definition: &'o Definition,
    ty: Type,
    form: Form,
}

enum Form {
    Scalars(Vec<Variable>),
    /// All elements are equal.
    Uniform(Variable),
    Shifted(Tensor, Variable),
    /// The second buffer holds the new contents while others may still read the old ones.
    Stored(Scratch, Scratch),
    Forgotten,
}

impl Lowering<'_> {
    /// Carries values like `initial`. If `dominates`, that is defined wherever the carrier is read.
    pub(super) fn carrier<'o>(&mut self, definition: &'o Definition, initial: &Item, dominates: bool) -> Carrier<'o> {
        let ty = initial.ty.clone();
        let name = definition.name.of_source();
        let may_guess = dominates && self.irregular.as_ref().is_some_and(|it| !it.contains(&definition.name.id));
        let form = match &initial.data {
            Data::Tensor(_) if !self.keeps(definition, &ty) => Form::Forgotten,
            Data::Tensor(tensor) if may_guess && tensor.uniform().is_some() => {
                Form::Uniform(self.b.variable(tensor.ty(), name))
            }
            Data::Tensor(tensor) if may_guess => {
                let (base, amount) = tensor.as_shift(&mut self.b);
                Form::Shifted(base, self.b.variable(self.b.type_of(amount), name))
            }
            Data::Tensor(tensor) if !has_few_lanes(&ty) => {
                let mut scratch = || Scratch::new(&mut self.b, name.unwrap_or("carried"), tensor.shape(), tensor.ty());
                Form::Stored(scratch(), scratch())
            }
            _ => Form::Scalars(ty.scalars().into_iter().flatten().map(|ty| self.b.variable(ty, name)).collect()),
        };
        Carrier { definition, ty, form }
    }

    /// All carriers take their values at once.
    pub(super) fn carry(&mut self, carriers: &[Carrier<'_>], items: &[Item]) -> Option<()> {
        (carriers.len() == items.len()).then_some(())?;
        let mut assignments = Vec::new();
        for (carrier, item) in carriers.iter().zip(items) {
            let item = item.or_unknown(&mut self.b, &carrier.ty);
            let tensor = item.tensor().filter(|tensor| tensor.shape() == carrier.ty.shape());
            let guessed = match &carrier.form {
                Form::Uniform(variable) => tensor?.uniform().map(|value| (*variable, value)),
                Form::Shifted(base, variable) => {
                    let (found, amount) = tensor?.as_shift(&mut self.b);
                    found.is(base).then_some((*variable, amount))
                }
                Form::Scalars(variables) if variables.is_empty() => continue,
                Form::Scalars(variables) => {
                    let values = item.scalars(&mut self.b).filter(|values| values.len() == variables.len())?;
                    assignments.extend(variables.iter().copied().zip(values));
                    continue;
                }
                Form::Stored(_, next) => {
                    next.fill(&mut self.b, &tensor?);
                    continue;
                }
                Form::Forgotten => continue,
            };
            match guessed {
                Some(assignment) => assignments.push(assignment),
                None => self.irregular.iter_mut().for_each(|it| it.extend([carrier.definition.name.id])),
            }
        }
        assignments.into_iter().for_each(|(variable, value)| self.b.set(variable, value));
        for carrier in carriers {
            if let Form::Stored(current, next) = &carrier.form {
                current.fill(&mut self.b, &next.contents());
            }
        }
        Some(())
    }

    pub(super) fn carried(&mut self, carriers: &[Carrier<'_>]) -> Vec<Item> {
        let read = |Carrier { definition, ty, form }: &Carrier<'_>| {
            let b = &mut self.b;
            let tensor = |tensor| Some(Item { ty: ty.clone(), data: Data::Tensor(tensor) });
            let item = match form {
                Form::Scalars(variables) => {
                    let values: Vec<_> = b.get_all(variables);
                    Item::of_scalars(b, ty, &values)
                }
                Form::Uniform(variable) => {
                    let value = b.get(*variable);
                    tensor(Tensor::splat(ty.shape(), b.type_of(value), value))
                }
                Form::Shifted(base, variable) => tensor(base.shifted(b.get(*variable))),
                Form::Stored(current, _) => tensor(current.contents()),
                Form::Forgotten => None,
            };
            item.unwrap_or_else(|| Item::unknown(b, ty, &definition.name.text))
        };
        carriers.iter().map(read).collect()
    }
}
