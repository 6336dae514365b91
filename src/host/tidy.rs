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
use crate::term::{Anywhere, Interval, Role, Roles, Term, TermKind, TermSet, visit_all};

/// A smaller modulus is the program's own.
const LEAST_WRAP: i128 = 1 << 16;

/// `None` if the site turns out to have no launch.
pub fn tidied(mut site: LaunchSite) -> Option<LaunchSite> {
    let budget = Budget::of(limits::HOST_TIDYING);
    let Some(example) = solve::satisfy(&site.guard, Effort::ShortSmt).solution() else { return Some(site) };
    let mut examples = vec![example];
    let mut tried = TermSet::default();
    while let Some(part) = parts(&site).into_iter().find(|part| !budget.is_spent() && tried.insert(part.clone())) {
        let Some((condition, simpler)) = guess(&part, &examples[0]) else { continue };
        if examples.iter().any(|example| example.value(&condition) == 0) {
            continue;
        }
        match solve::solve(&site.guard.and(&!&condition), Effort::ShortSmt) {
            solve::SatResult::Unsat => {
                site = site.mapped(&mut |term| term.replace(&part, &simpler));
                site.guard = site.guard.replace(&part, &simpler).and(&condition);
            }
            result => examples.extend(result.solution()),
        }
    }
    site.given(&Term::truth(true))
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
        if !solve::is_unsat(&Term::all(tests.iter().cloned()).and(&!&test), Effort::Algebra) {
            tests.insert(index, test);
        }
    }
    tests
}
