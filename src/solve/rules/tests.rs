//! Shows that each rule earns its place. Z3 is never asked, and enumeration only for its own example.

use super::{RuleSet, enumeration};
use crate::budget::{Budget, limits};
use crate::ir::{Axis, ParameterId};
use crate::solve::conjunction::Conjunction;
use crate::solve::{Effort, SatResult, smt};
use crate::term::{Instance, Interval, Symbol, SymbolName, Term};

/// Large enough that no rule can try every value.
pub const LARGE: i128 = 1 << 30;

/// Distinct numbers from 0 to `most` that differ between threads: the first half of one thread, the rest of another.
pub fn ids<const N: usize>(most: i128) -> [Term; N] {
    std::array::from_fn(|index| {
        let half = N.div_ceil(2);
        let name = SymbolName::ThreadId(Axis::ALL[index % half]);
        Term::apply(
            Symbol { name, instance: Instance::Event((index / half) as u8), range: Interval::new(0, most) },
            &[],
        )
    })
}

/// Distinct positive numbers that all threads share.
pub fn sizes<const N: usize>() -> [Term; N] {
    std::array::from_fn(|index| Term::variable(SymbolName::Parameter(ParameterId::new(index)), Interval::new(1, LARGE)))
}

fn is_unsat(formula: &Term, rules: RuleSet) -> bool {
    let limits::AlgebraLimits { work, depth, .. } = limits::ALGEBRA[Effort::Algebra as usize];
    Conjunction::with_rules(formula, rules).is_unsat(depth, Budget::of(work))
}

#[test]
fn each_rule_is_needed_for_its_example() {
    let mut faults = Vec::new();
    for (only, rule) in RuleSet::ALL.rules() {
        let others = RuleSet::ALL.rules().filter(|(_, it)| ![rule.name, enumeration::RULE.name].contains(&it.name));
        let others = others.fold(RuleSet::NONE, |set, (other, _)| set | other);
        let example = (rule.example)();
        if !is_unsat(&example, others | only) {
            faults.push(format!("`{}` does not settle its example", rule.name));
        } else if is_unsat(&example, others) {
            faults.push(format!("the example of `{}` is settled without it", rule.name));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn z3_has_no_solution_of_any_example() {
    for (_, rule) in RuleSet::ALL.rules() {
        let result = smt::check((rule.example)().conjuncts(), Effort::ShortSmt);
        assert!(!matches!(result, SatResult::Sat(_)), "{}", rule.name);
    }
}
