//! Facts about memory for random models, each with its meaning written out in Rust.

use fastrand::Rng;
use itertools::Itertools;

use super::generate;
use super::trial::{Case, budget};
use crate::engine::{Decision, Engine, Strategy};
use crate::ir::{BufferId, sign_extend};
use crate::replay::{Fill, Preset, RunInput};

/// The element of a table at an index.
type Cells<'a> = &'a dyn Fn(i64) -> i64;

pub struct TableFact {
    pub text: &'static str,
    table: &'static str,
    holds: fn(Cells) -> bool,
}

const CELLS: i64 = 12;

pub const FACTS: [TableFact; 9] = [
    on_data("all i in 0..8: 0 <= data[i] && data[i] < 4", |at| (0..8).all(|i| (0..4).contains(&at(i)))),
    on_data("distinct(data, 8)", |at| (0..8).map(at).all_unique()),
    on_data("sorted(data, 9)", |at| (0..9).map(at).is_sorted()),
    on_data("all i in 1..6: data[i] > data[i - 1]", |at| (1..6).all(|i| at(i) > at(i - 1))),
    on_data("all i in 0..4: data[2 * i] <= i", |at| (0..4).all(|i| at(2 * i) <= i)),
    on_data("data[1] <= data[0] && data[0] < 3", |at| at(1) <= at(0) && at(0) < 3),
    on_data("all i in 0..4: 0 <= data[i] && data[i] < 8 && data[data[i]] < 6", |at| {
        (0..4).all(|i| (0..8).contains(&at(i)) && at(at(i)) < 6)
    }),
    on_data("all i, j in 0..6: i != j && data[i] > 1 => data[i] != data[j]", |at| {
        (0..6).map(at).filter(|it| *it > 1).all_unique()
    }),
    TableFact { text: "zeroed(count)", table: "count", holds: |at| (0..64).all(|i| at(i) == 0) },
];

const fn on_data(text: &'static str, holds: fn(Cells) -> bool) -> TableFact {
    TableFact { text, table: "data", holds }
}

impl TableFact {
    pub fn of(case: &Case) -> Option<&'static Self> {
        FACTS.iter().find(|fact| case.settings.contains(fact.text))
    }

    fn buffer(&self, engine: &Engine) -> BufferId {
        let interface = &engine.kernel.interface;
        interface.buffer_ids().find(|id| interface.buffer(*id).name == self.table).expect("every model has the table")
    }

    fn holds_of(&self, engine: &Engine, input: &RunInput) -> bool {
        let buffer = self.buffer(engine);
        (self.holds)(&|index| sign_extend(input.initial_bits(&engine.kernel.interface, buffer, 4 * index, 4), 32))
    }

    /// Draws the first cells of the table until the fact is true of it. The others keep the fill.
    pub fn make_true(&self, engine: &Engine, input: &mut RunInput, rng: &mut Rng) -> Option<()> {
        let buffer = self.buffer(engine);
        (0..200).find_map(|_| {
            let most = rng.choice([0, 3, 7, 40])?;
            let mut cells = (0..CELLS).map(|_| rng.i32(-most / 7..=most)).collect_vec();
            if rng.bool() {
                cells.sort();
            }
            let preset = |(index, cell): (i64, i32)| Preset {
                buffer,
                offset: 4 * index,
                bytes: 4,
                bits: u64::from(cell as u32),
            };
            input.presets = (0_i64..).zip(cells).map(preset).collect();
            input.fill = if self.table == "count" { Fill::Zero } else { input.fill };
            self.holds_of(engine, input).then_some(())
        })
    }
}

#[test]
fn a_witness_keeps_to_the_facts_over_their_whole_range() {
    let mut witnesses = 0;
    for case in super::seeds(150).map(generate::case) {
        let Some((fact, subject)) = TableFact::of(&case).zip(case.subject()) else { continue };
        let engine = subject.engine().unwrap();
        let strategy = Strategy::ONE_SUMMARY.within(budget(false));
        let question = subject.question(&format!("never a: read in {} where a.value > 1 || a.index > 0", fact.table));
        if let Decision::Refuted(witness) = engine.decide(&question, strategy) {
            assert!(fact.holds_of(engine, &witness.input), "seed {}: the witness breaks `{}`", case.seed, fact.text);
            witnesses += 1;
        }
    }
    assert!(witnesses >= 10, "only {witnesses} models had a witness");
}
