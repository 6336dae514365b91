//! The bounds on sizes under which arithmetic does not overflow, read off the watches of an instrumented summary.

use itertools::Itertools;

use crate::advice::sizes::{expression, upper_bound};
use crate::engine::Engine;
use crate::ir::Flaws;
use crate::question::{Expr, Operator};
use crate::solve::FactBase;
use crate::summary::{Detail, Precision, Watched};
use crate::term::{Bounds, Roles, Term, TermKind, visit_all};

const MOST_WATCHES: usize = 48;
const MOST_BOUNDS: usize = 12;
/// A smaller limit is one on a shift or a divisor.
const LEAST_LIMIT: i128 = 1 << 7;

/// Each says that a polynomial in the sizes is at most a constant. Those of the highest degree come first.
pub fn overflow_bounds(engine: &Engine, flaws: Flaws, parameters: &[Expr]) -> Vec<Expr> {
    let launch = engine.launch();
    let summary = engine.summary(Precision { watched: Watched::usual(flaws), ..Precision::USUAL });
    let are_natural = parameters.iter().map(|parameter| launch.evaluate(parameter).non_negative());
    let premises = Term::all(are_natural.chain([launch.premises()]));
    let mut limits = indexmap::IndexMap::<Term, i128>::new();
    let watches = summary.events.iter().filter_map(|event| match &event.detail {
        Detail::Misuse(watch) => Some((&watch.fails, event.path.tested())),
        _ => None,
    });
    for (fails, tested) in watches.unique().take(MOST_WATCHES) {
        let Ok(facts) = FactBase::new(premises.and(&tested).conjuncts()) else { continue };
        for (sizes, limit) in margins(fails).iter().filter_map(|margin| bound(margin, &facts)) {
            limits.entry(sizes).and_modify(|least| *least = limit.min(*least)).or_insert(limit);
        }
    }
    let known = FactBase::of(&premises);
    let is_implied = |(sizes, limit): (&Term, &i128)| {
        let is_stronger =
            |(other, own): (&Term, &i128)| other != sizes && own <= limit && known.is_non_negative(&(other - sizes));
        known.range(sizes).high <= *limit || limits.iter().any(is_stronger)
    };
    let degree = |sizes: &Term| sizes.monomials().map(|(part, _)| part.factors().len()).max();
    let needed =
        limits.iter().filter(|it| !is_implied(*it)).sorted_by_key(|(sizes, _)| std::cmp::Reverse(degree(sizes)));
    needed
        .filter_map(|(sizes, limit)| Some(Expr::binary(Operator::LessEqual, expression(sizes)?, *limit)))
        .take(MOST_BOUNDS)
        .collect()
}

/// The terms that compare something with the end of a type, each as the room that is left.
fn margins(fails: &Term) -> Vec<Term> {
    let mut margins = Vec::new();
    visit_all([fails], Roles::ALL, |test| {
        if let (TermKind::NonNegative, [sum]) = (test.kind(), test.operands()) {
            margins.push(if sum.constant_term() > 0 { sum.clone() } else { -sum - 1 });
        }
    });
    margins.retain(|margin| margin.constant_term() >= LEAST_LIMIT);
    margins
}

/// A sum of products of sizes, and how large it may be for the margin not to be negative.
fn bound(margin: &Term, facts: &FactBase) -> Option<(Term, i128)> {
    let used = upper_bound(&-margin, facts)?;
    let sizes = Term::sum(0, used.monomials().filter(|(_, scale)| *scale > 0));
    let unit = Some(sizes.content()).filter(|unit| *unit > 0)?;
    Some((sizes.divide_coefficients(unit), -used.constant_term() / unit)).filter(|(_, limit)| *limit >= LEAST_LIMIT)
}
