//! Walks, substitutions and evaluation. Each visits a shared subterm once.

use rustc_hash::{FxHashMap, FxHashSet};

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
        let mut found = self == needle;
        if self.depth() > needle.depth() {
            visit_all([self], needle.role().map_or(Roles::ALL, Roles::from), |term| found |= term == needle);
        }
        found
    }

    /// Whether some subterm that has a symbol in it passes the test.
    pub fn has_part(&self, test: impl Fn(&Term) -> bool) -> bool {
        let mut found = false;
        visit_all([self], Roles::ALL, |part| found |= test(part));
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
    pub fn value_from(&self, values: &[i128]) -> Option<i128> {
        Some(match self.kind() {
            TermKind::Sum(constant) => (self.monomials().zip(values))
                .try_fold(constant, |sum, ((_, scale), value)| sum.checked_add(value.checked_mul(scale)?))?,
            TermKind::Product => values.iter().try_fold(1_i128, |product, value| product.checked_mul(*value))?,
            TermKind::Symbol(_) => return None,
            TermKind::Div => values[0].div_euclid(values[1].max(1)),
            TermKind::Mod => values[0].rem_euclid(values[1].max(1)),
            TermKind::Wrap(bits) => (values[0] << (128 - bits)) >> (128 - bits),
            TermKind::Pow2 => 1 << values[0].clamp(0, 64),
            TermKind::Bits(op) => op.apply(values[0], values[1]),
            TermKind::Min => values[0].min(values[1]),
            TermKind::If => values[if values[0] != 0 { 1 } else { 2 }],
            TermKind::NonNegative => (values[0] >= 0).into(),
            TermKind::Zero | TermKind::Not => (values[0] == 0).into(),
            TermKind::All => values.iter().all(|value| *value != 0).into(),
        })
    }

    fn evaluate_once(&self, value_of: &dyn Fn(&Term, &[i128]) -> i128, known: &mut TermMap<i128>) -> Option<i128> {
        if let Some(value) = known.get(self) {
            return Some(*value);
        }
        let values = self.operands().iter().map(|operand| operand.evaluate_once(value_of, known));
        let values = values.collect::<Option<Vec<_>>>()?;
        let value = if self.role().is_some() { value_of(self, &values) } else { self.value_from(&values)? };
        known.insert(self.clone(), value);
        Some(value)
    }
}
