//! Tries a formula at some tiny launches. Where strides are parameters, making them alike is often all it takes.

use fastrand::Rng;
use itertools::Itertools;

use super::{Knowledge, Model};
use crate::term::{Bounds, Fuel, Role, Roles, Term, TermMap};

const TRIALS: u64 = 240;
/// In each trial most parameters get one of these.
const COMMON_VALUES: [i128; 6] = [1, 2, 0, 4, 32, 256];

/// The trials are the same in every run.
pub fn solution(formula: &Term) -> Option<Model> {
    let knowledge = Knowledge::on_fuel(formula.conjuncts(), Fuel::new(0))?;
    let symbols =
        formula.symbols(Roles::ALL).into_iter().map(|symbol| (knowledge.range(&symbol), symbol)).collect_vec();
    let mut conditions = formula.conjuncts().iter().collect_vec();
    (0..TRIALS).find_map(|trial| {
        let (mut rng, common) = (Rng::with_seed(trial), COMMON_VALUES[trial as usize % COMMON_VALUES.len()]);
        let mut pick = |symbol: &Term| match symbol.role() {
            Some(Role::BlockSize | Role::GridSize) => 2,
            Some(Role::ThreadId | Role::BlockId | Role::Counter) => (rng.u8(..6) == 0).into(),
            Some(Role::Parameter) if rng.u8(..8) > 0 => common,
            _ => rng.i128(0..=2),
        };
        let values: TermMap<i128> = symbols
            .iter()
            .map(|(range, symbol)| (symbol.clone(), pick(symbol).max(range.low).min(range.high)))
            .collect();
        if let Some(broken) =
            conditions.iter().position(|condition| condition.evaluate(&|symbol, _| values[symbol]) != Some(1))
        {
            // What failed once is likely to fail again, so it goes first.
            conditions[..=broken].rotate_right(1);
            return None;
        }
        let model = Model::new(symbols.iter().map(|(_, symbol)| (symbol.clone(), values[symbol])).collect(), &[]);
        (model.value(formula) != 0).then_some(model)
    })
}
