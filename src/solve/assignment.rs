//! A solution: a value for every variable, and for every function at every point.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::term::{Symbol, Term};

/// What it does not list has the value in its range that is nearest to 0.
#[derive(Clone, Debug, Default)]
pub struct Assignment(IndexMap<(Symbol, Vec<i128>), i128, FxBuildHasher>);

impl Assignment {
    /// From the values of some symbols and applications, and the definitions by which others were eliminated.
    pub(in crate::solve) fn new(mut values: Vec<(Term, i128)>, definitions: &[(Term, Term)]) -> Self {
        let mut assignment = Self::default();
        values.sort_by_key(|(term, _)| term.depth());
        values.iter().for_each(|(term, value)| assignment.set(term, *value));
        // A function's point may rest on a variable that was eliminated after it, or before.
        for _ in 0..2 {
            for (atom, value) in definitions.iter().rev() {
                let value = assignment.value(value);
                assignment.set(atom, value);
            }
        }
        assignment
    }

    fn set(&mut self, term: &Term, value: i128) {
        if let Some(symbol) = term.symbol() {
            let point = term.operands().iter().map(|operand| self.value(operand)).collect();
            self.0.insert((symbol, point), value);
        }
    }

    /// It is 0 if the evaluation overflows, which replay then fails to confirm.
    pub fn value(&self, term: &Term) -> i128 {
        term.evaluate(&|symbol, point| self.value_at(symbol, point)).unwrap_or(0)
    }

    /// Of a symbol whose operands have these values.
    pub fn value_at(&self, term: &Term, point: &[i128]) -> i128 {
        let listed = term.symbol().and_then(|symbol| self.0.get(&(symbol, point.to_vec())));
        listed.copied().unwrap_or_else(|| term.range().nearest_to_zero())
    }

    /// Whether it says anything of a symbol in the term.
    pub fn mentions(&self, term: &Term) -> bool {
        term.atoms().any(|atom| self.0.keys().any(|(symbol, _)| atom.symbol() == Some(*symbol)))
    }

    /// Each symbol, with its operands' values and its own.
    pub fn entries(&self) -> impl Iterator<Item = (Symbol, &[i128], i128)> {
        self.0.iter().map(|((symbol, point), value)| (*symbol, &point[..], *value))
    }
}
