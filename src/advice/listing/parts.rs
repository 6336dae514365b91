//! The parts of formulas that have names: the source's variables, and whatever is too long to repeat.

use std::sync::Arc;

use indexmap::IndexSet;

use super::formula::{Formula, FormulaKind, PointerBase};
use crate::ir::{Label, Value};

/// A wider formula gets a name.
pub const WIDEST: usize = 72;
/// Up to this width, a variable's new value is written in terms of its old one.
const WIDEST_UPDATE: usize = 24;

#[derive(Default)]
pub struct NamedParts {
    /// Equal parts are one, so a helper that is called twice alike adds no second name.
    parts: IndexSet<NamedPart>,
    /// By part, for the variables of loops.
    steps: rustc_hash::FxHashMap<usize, LoopStep>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct NamedPart {
    pub source_name: Option<Arc<str>>,
    pub meaning: PartMeaning,
}

#[derive(PartialEq, Eq, Hash)]
pub enum PartMeaning {
    Equals(Formula),
    /// A variable of the loop at this line.
    Carried {
        value: Value,
        line: u32,
        initial: Formula,
    },
    /// Runs over the elements of the operation at this line.
    Element {
        value: Value,
        line: u32,
        count: Formula,
    },
    /// Whether the loop at this line is left in one of several ways.
    Leaves {
        label: Label,
        line: u32,
        condition: Formula,
    },
    /// With what it comes from, if the model says.
    Untracked(Value, Option<Arc<str>>),
}

/// What a loop's variable becomes, and when there is another iteration.
pub struct LoopStep {
    pub next: Formula,
    pub condition: Formula,
}

impl NamedParts {
    pub fn get(&self, part: usize) -> &NamedPart {
        &self.parts[part]
    }

    pub fn step(&self, part: usize) -> Option<&LoopStep> {
        self.steps.get(&part)
    }

    pub fn set_step(&mut self, part: usize, step: LoopStep) {
        self.steps.insert(part, step);
    }

    pub fn insert(&mut self, source_name: Option<Arc<str>>, meaning: PartMeaning) -> usize {
        self.parts.insert_full(NamedPart { source_name, meaning }).0
    }

    pub fn add(&mut self, source_name: Option<Arc<str>>, meaning: PartMeaning) -> Formula {
        FormulaKind::Named(self.insert(source_name, meaning)).into()
    }

    /// As the source's variable. A pointer with an offset is written out, so that each address shows its buffer.
    pub fn variable(&mut self, name: &Arc<str>, formula: Formula) -> Formula {
        // After `i += 1`, `i + 1` reads better than a second `i`.
        let is_update = formula.width() <= WIDEST_UPDATE
            && formula.mentions(&|part| self.get(part).source_name.as_ref() == Some(name));
        match formula.kind() {
            _ if formula.is_atom() || is_update => formula,
            FormulaKind::Base(base) if matches!(base.start.kind(), FormulaKind::Loaded(..)) => {
                let start = self.add(Some(name.clone()), PartMeaning::Equals(base.start.clone()));
                FormulaKind::Base(PointerBase { start, ..base.clone() }).into()
            }
            _ if formula.split_pointer().is_some() => formula,
            _ => self.add(Some(name.clone()), PartMeaning::Equals(formula)),
        }
    }

    /// Names it if it is wider than `most`. A base, a factor and a constant stay outside the name.
    pub fn shortened(&mut self, formula: Formula, most: usize) -> Formula {
        if formula.width() <= most || formula.is_atom() {
            return formula;
        }
        if let Some((base, offset)) = formula.split_pointer() {
            let base = FormulaKind::Base(PointerBase { start: self.whole(base.start.clone(), WIDEST), ..base });
            return Formula::from(base).plus(&self.shortened(offset, most));
        }
        let constant = Formula::number(formula.linear().1);
        let (factor, rest) = formula.minus(&constant).factored();
        self.whole(rest, 0).scaled(factor).plus(&constant)
    }

    /// Names all of it, if it is wider than `most`.
    pub fn whole(&mut self, formula: Formula, most: usize) -> Formula {
        if formula.width() <= most || formula.is_atom() {
            formula
        } else {
            self.add(None, PartMeaning::Equals(formula))
        }
    }
}
