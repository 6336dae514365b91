//! Walks, substitutions and evaluation. Each visits a shared subterm once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::interval::{checked_product, floor_quotient};
use super::{Anywhere, Instance, Operands, Roles, Symbol, Term, TermKind};

pub type TermMap<T> = FxHashMap<Term, T>;
pub type TermSet = FxHashSet<Term>;

/// Visits the subterms that mention one of `roles`, each after its operands.
pub fn visit_all<'a>(terms: impl IntoIterator<Item = &'a Term>, roles: Roles, mut visit: impl FnMut(&'a Term)) {
    fn descend<'a>(term: &'a Term, roles: Roles, seen: &mut FxHashSet<&'a Term>, visit: &mut impl FnMut(&'a Term)) {
        if term.mentions(roles) && seen.insert(term) {
            term.operands().iter().for_each(|operand| descend(operand, roles, seen, visit));
            visit(term);
        }
    }
    let mut seen = FxHashSet::default();
    terms.into_iter().for_each(|term| descend(term, roles, &mut seen, &mut visit));
}

type Replacement = dyn Fn(&Term) -> Option<Term>;

/// A substitution that remembers its work, for use on many terms.
pub struct Substitution {
    roles: Roles,
    replace: Box<Replacement>,
    done: TermMap<Term>,
}

impl Substitution {
    /// `replace` sees each symbol with one of `roles`, after its operands have been rewritten.
    pub fn new(roles: impl Into<Roles>, replace: impl Fn(&Term) -> Option<Term> + 'static) -> Self {
        Self { roles: roles.into(), replace: Box::new(replace), done: TermMap::default() }
    }

    /// Replaces variables, all at once. A pair whose first term is no symbol is ignored.
    pub fn of(pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        let map: TermMap<Term> = pairs.into_iter().collect();
        let roles = map.keys().filter_map(Term::role).fold(Roles::NONE, |roles, role| roles | role.into());
        Self::new(roles, move |symbol| map.get(symbol).cloned())
    }

    /// Gives the symbols with one of `roles` to another thread.
    pub fn renaming(roles: Roles, instance: Instance) -> Self {
        Self::new(roles, move |term| Some(Term::apply(Symbol { instance, ..term.symbol()? }, term.operands())))
    }

    pub fn apply(&mut self, term: &Term) -> Term {
        if !term.mentions(self.roles) {
            return term.clone();
        }
        if let Some(result) = self.done.get(term) {
            return result.clone();
        }
        let operands: Operands = term.operands().iter().map(|operand| self.apply(operand)).collect();
        let mut result =
            if operands[..] == *term.operands() { term.clone() } else { term.rebuild(&operands, &Anywhere) };
        if term.role().is_some_and(|role| self.roles.meets(role.into())) {
            result = (self.replace)(&result).unwrap_or(result);
        }
        self.done.insert(term.clone(), result.clone());
        result
    }
}

impl Term {
    pub fn substitute(&self, variable: &Term, value: &Term) -> Term {
        Substitution::of([(variable.clone(), value.clone())]).apply(self)
    }

    /// As [`Self::substitute`], for any subterm that has a symbol in it.
    pub fn replace(&self, old: &Term, new: &Term) -> Term {
        let mut done = TermMap::from_iter([(old.clone(), new.clone())]);
        visit_all([self], Roles::ALL, |term| {
            if term != old && term.operands().iter().any(|operand| done.contains_key(operand)) {
                let operands: Operands = term.operands().iter().map(|it| done.get(it).unwrap_or(it).clone()).collect();
                done.insert(term.clone(), term.rebuild(&operands, &Anywhere));
            }
        });
        done.remove(self).unwrap_or_else(|| self.clone())
    }

    pub fn contains(&self, needle: &Term) -> bool {
        fn search<'t>(term: &'t Term, needle: &Term, seen: &mut FxHashSet<&'t Term>) -> bool {
            // Searching a shallow term twice costs less than remembering it.
            let is_new = |seen: &mut FxHashSet<&'t Term>| term.depth() < 4 || seen.insert(term);
            term == needle
                || term.depth() > needle.depth()
                    && term.mentions(needle.0.roles)
                    && is_new(seen)
                    && term.operands().iter().any(|operand| search(operand, needle, seen))
        }
        search(self, needle, &mut FxHashSet::default())
    }

    /// Whether some subterm that has a symbol in it passes the test.
    pub fn has_part(&self, test: impl Fn(&Term) -> bool) -> bool {
        let mut found = false;
        visit_all([self], Roles::ALL, |part| found = found || test(part));
        found
    }

    /// The distinct symbols with one of `roles`, inner ones first.
    pub fn symbols(&self, roles: impl Into<Roles>) -> Vec<Term> {
        let roles = roles.into();
        let mut symbols = Vec::new();
        visit_all([self], roles, |term| {
            symbols.extend(term.role().filter(|role| roles.meets((*role).into())).map(|_| term.clone()));
        });
        symbols
    }

    /// Its value, given that of each symbol at its operands' values. `None` if that overflows.
    pub fn evaluate(&self, value_of: &dyn Fn(&Term, &[i128]) -> i128) -> Option<i128> {
        self.evaluate_once(value_of, &mut TermMap::default())
    }

    /// Its value, given that of each operand. `None` for a symbol, or if it overflows.
    #[inline]
    pub(super) fn value_from(&self, value: impl Fn(usize) -> i128) -> Option<i128> {
        let mut indices = 0..self.operands().len();
        Some(match self.0.kind {
            TermKind::Sum(constant) => (self.0.scales.iter().zip(indices))
                .try_fold(constant, |sum, (scale, index)| sum.checked_add(checked_product(value(index), *scale)?))?,
            TermKind::Product => indices.try_fold(1, |product, index| checked_product(product, value(index)))?,
            TermKind::Symbol(_) => return None,
            TermKind::Div => floor_quotient(value(0), value(1).max(1)),
            TermKind::Mod => {
                let dividend = value(0);
                let divisor = value(1).max(1);
                dividend.wrapping_sub(floor_quotient(dividend, divisor).wrapping_mul(divisor))
            }
            TermKind::Wrap(bits) => (value(0) << (128 - bits)) >> (128 - bits),
            TermKind::Pow2 => 1 << value(0).clamp(0, 64),
            TermKind::Bits(op) => op.apply(value(0), value(1)),
            TermKind::Min => value(0).min(value(1)),
            TermKind::If => value(if value(0) != 0 { 1 } else { 2 }),
            TermKind::NonNegative => (value(0) >= 0).into(),
            TermKind::Zero | TermKind::Not => (value(0) == 0).into(),
            TermKind::All => indices.all(|index| value(index) != 0).into(),
        })
    }

    fn evaluate_once(&self, value_of: &dyn Fn(&Term, &[i128]) -> i128, known: &mut TermMap<i128>) -> Option<i128> {
        if let Some(value) = known.get(self) {
            return Some(*value);
        }
        let values = self.operands().iter().map(|operand| operand.evaluate_once(value_of, known));
        let values = values.collect::<Option<Vec<_>>>()?;
        let value =
            if self.role().is_some() { value_of(self, &values) } else { self.value_from(|index| values[index])? };
        known.insert(self.clone(), value);
        Some(value)
    }
}
