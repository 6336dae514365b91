//! Where a size or a parameter has few values, and makes the reasoning hard, each value is tried by itself.

use itertools::Itertools;

use super::decide::{Decision, Depth, Proof, Trust};
use super::obligations::Obligation;
use super::{Engine, Expr, Operator, Question};
use crate::ir::{Axis, ParameterId};
use crate::term::{Kind, Role, Roles, Term, visit_all};
use crate::time::Limits;

const WIDEST: i128 = 1 << 16;
const MOST_CASES: usize = 1024;

impl Engine {
    pub(super) fn by_cases(
        &self,
        question: &Question,
        stubborn: &[Obligation],
        trust: Trust,
        limits: &Limits,
    ) -> Option<Decision> {
        let mut awkward = Vec::new();
        visit_all(stubborn.iter().map(|it| &it.formula), Roles::of(&[Role::BlockSize, Role::Parameter]), |term| {
            if matches!(
                term.kind(),
                Kind::Product | Kind::Div | Kind::Mod | Kind::Bits(_) | Kind::Pow2 | Kind::Symbol(_)
            ) {
                awkward.extend(term.symbols(Roles::of(&[Role::BlockSize, Role::Parameter])));
            }
        });
        let choices =
            awkward.into_iter().unique().filter_map(|symbol| Some((self.values_of(&symbol)?, as_expression(&symbol)?)));
        let (values, variable) = choices.min_by_key(|(values, _)| values.len())?;
        let mut whole = Proof::default();
        // The largest value is the likeliest to fail, and then the rest need not be tried.
        for value in values.into_iter().rev() {
            let Some(engine) = self.assuming(Expr::binary(Operator::Equal, variable.clone(), Expr::Integer(value)))
            else {
                continue;
            };
            match &*engine.decide(question, trust, Depth::Thorough, 1, limits) {
                Decision::Found(sightings) => return Some(Decision::Found(sightings.clone())),
                Decision::Proved(proof) => {
                    whole.needs.no_races |= proof.needs.no_races;
                    whole.needs.no_divergence |= proof.needs.no_divergence;
                    whole.steps.extend(
                        proof
                            .steps
                            .iter()
                            .map(|(claim, formula)| (format!("in the case of {value}: {claim}"), formula.clone())),
                    );
                }
                Decision::Unknown(_) => return None,
            }
        }
        Some(Decision::Proved(whole))
    }

    /// Those that the assumptions do not plainly rule out, if they are few.
    fn values_of(&self, symbol: &Term) -> Option<Vec<i128>> {
        let range = Some(symbol.range()).filter(|range| range.width().is_some_and(|width| width <= WIDEST))?;
        let facts = self
            .launch
            .facts
            .conjuncts()
            .iter()
            .filter(|fact| fact.symbols(Roles::ALL) == [symbol.clone()])
            .collect_vec();
        let is_possible = |value: &i128| facts.iter().all(|fact| fact.evaluate(&|_, _| *value) != Some(0));
        let values = (range.low..=range.high).filter(is_possible).take(MOST_CASES + 1).collect_vec();
        (values.len() <= MOST_CASES).then_some(values)
    }
}

/// Of a size of the launch or a parameter.
pub fn as_expression(symbol: &Term) -> Option<Expr> {
    let symbol = symbol.symbol()?;
    match symbol.role {
        Role::BlockSize => Some(Expr::BlockSize(Axis::ALL[symbol.id as usize])),
        Role::GridSize => Some(Expr::GridSize(Axis::ALL[symbol.id as usize])),
        Role::Parameter => Some(Expr::Parameter(ParameterId::new(symbol.id as usize))),
        _ => None,
    }
}
