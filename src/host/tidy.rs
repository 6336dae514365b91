//! Takes out of a site's terms the wrapping and the cases that its guard rules out.
//!
//! An optimiser tests a range with one unsigned comparison, and divides by shifts. The prover does far better with the
//! plain arithmetic, and so does a reader.
//!
//! Claim: the site keeps its launches. A part is replaced only by what it is proved to equal under the guard, and the
//! condition for that joins the guard.

use itertools::Itertools;

use super::site::LaunchSite;
use crate::budget::{Budget, limits};
use crate::solve::{self, Assignment, Effort};
use crate::term::{Anywhere, Interval, Role, Roles, Term, TermKind, TermMap, TermSet, visit_all};

/// A smaller modulus is the program's own.
const LEAST_WRAP: i128 = 1 << 16;

/// For all the sites of one kernel in one entry point, which have most of their terms in common.
pub struct Tidier {
    budget: Budget,
    /// For each formula that was tried, whether it is unsatisfiable.
    tried: TermMap<bool>,
}

impl Tidier {
    pub fn new() -> Self {
        Self { budget: Budget::of(limits::HOST_TIDYING), tried: TermMap::default() }
    }

    /// `None` if the site turns out to have no launch.
    pub fn tidied(&mut self, mut site: LaunchSite) -> Option<LaunchSite> {
        let example = (!self.budget.is_spent()).then(|| solve::satisfy(&site.guard, Effort::ShortSmt).solution());
        let Some(example) = example.flatten() else { return Some(site) };
        let mut seen = TermSet::default();
        while let Some(part) = parts(&site).into_iter().find(|it| !self.budget.is_spent() && seen.insert(it.clone())) {
            let Some((condition, simpler)) = guess(&part, &example) else { continue };
            if example.value(&condition) != 0 && self.follows(&site.guard, &condition) {
                site = site.mapped(&mut |term| term.replace(&part, &simpler));
                site.guard = site.guard.replace(&part, &simpler).and(&condition);
            }
        }
        site.given(&Term::truth(true))
    }

    /// Only the tests on the condition's own symbols are consulted. Products take Z3 long, so it gets none.
    fn follows(&mut self, guard: &Term, condition: &Term) -> bool {
        let own = condition.symbols(Roles::ALL);
        let tests = guard.conjuncts().iter().filter(|test| test.symbols(Roles::ALL).iter().any(|it| own.contains(it)));
        let linear = Term::all(tests.clone().filter(|test| !has_products(test)).cloned());
        [Term::all(tests.cloned()), linear].iter().any(|premises| {
            *self.tried.entry(premises.and(&!condition)).or_insert_with_key(|formula| {
                solve::is_unsat(formula, if has_products(formula) { Effort::Minimal } else { Effort::ShortSmt })
            })
        })
    }
}

fn has_products(term: &Term) -> bool {
    term.has_part(|part| part.kind() == TermKind::Product)
}

/// Innermost first. Of the guard, those that bear on the launch, and not its tests themselves.
fn parts(site: &LaunchSite) -> Vec<Term> {
    let terms = site.words.iter().chain(site.allocations.iter().map(|(_, bytes)| bytes)).collect_vec();
    let symbols: TermSet = terms.iter().flat_map(|term| term.symbols(Roles::ALL)).collect();
    let tests =
        site.guard.conjuncts().iter().filter(|test| test.symbols(Roles::ALL).iter().any(|it| symbols.contains(it)));
    let inside =
        tests.flat_map(|test| if test.kind() == TermKind::Not { &test.operands()[0] } else { test }.operands());
    let mut parts = Vec::new();
    visit_all(inside.chain(terms), Roles::ALL, |part| parts.push(part.clone()));
    parts
}

/// A condition that holds in the example, and what the part is under it.
fn guess(part: &Term, example: &Assignment) -> Option<(Term, Term)> {
    let unwrapped = |inner: &Term, range: Interval| {
        let simpler = inner + (example.value(part) - example.value(inner));
        (simpler.lies_in(range, &Anywhere), simpler)
    };
    match (part.kind(), part.operands()) {
        (TermKind::Mod, [inner, modulus]) if let Some(modulus @ LEAST_WRAP..) = modulus.constant() => {
            Some(unwrapped(inner, Interval::new(0, modulus - 1)))
        }
        (TermKind::Symbol(_), []) if part.role() == Some(Role::Counter) => {
            let value = Term::from(example.value(part));
            Some((part.equals(&value), value))
        }
        (TermKind::Wrap(bits), [inner]) => Some(unwrapped(inner, Interval::signed(bits))),
        // The query language rounds toward 0, so it helps to know the sign.
        (TermKind::Div | TermKind::Mod, [dividend, _]) => Some((dividend.non_negative(), part.clone())),
        (TermKind::NonNegative | TermKind::Zero, _) => {
            let holds = example.value(part) != 0;
            Some((if holds { part.clone() } else { !part }, Term::truth(holds)))
        }
        _ => None,
    }
}

/// Without the tests that follow from the others.
pub fn essential(mut tests: Vec<Term>) -> Vec<Term> {
    tests.sort_by_key(Term::depth);
    for index in (0..tests.len()).rev() {
        let test = tests.remove(index);
        if !solve::is_unsat(&Term::all(tests.iter().cloned()).and(&!&test), Effort::Minimal) {
            tests.insert(index, test);
        }
    }
    tests
}
