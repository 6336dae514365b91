//! Terms as straight-line code, for evaluating them at many points.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Term;

/// A gate is known by its index, and comes after its operands.
#[derive(Default)]
pub struct Circuit {
    terms: IndexSet<Term, FxBuildHasher>,
    operands: Vec<SmallVec<[usize; 4]>>,
    pub values: Vec<i128>,
}

impl Circuit {
    /// The gate of the term, which is added with its parts if it is new.
    pub fn add(&mut self, term: &Term) -> usize {
        self.terms.get_index_of(term).unwrap_or_else(|| {
            let operands = term.operands().iter().map(|operand| self.add(operand)).collect();
            self.operands.push(operands);
            self.values.push(0);
            self.terms.insert_full(term.clone()).0
        })
    }

    pub fn gates(&self) -> std::ops::Range<usize> {
        0..self.values.len()
    }

    pub fn term(&self, gate: usize) -> &Term {
        &self.terms[gate]
    }

    pub fn operands(&self, gate: usize) -> &[usize] {
        &self.operands[gate]
    }

    /// From the values of its operands. `None` for a symbol, or if it overflows.
    #[inline]
    pub fn compute(&self, gate: usize) -> Option<i128> {
        let operands = &self.operands[gate][..];
        self.terms[gate].value_from(|index| self.values[operands[index]])
    }
}
