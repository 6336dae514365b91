//! Extends a solution, which gives a few elements, to whole tables that satisfy every fact over its whole range.
//!
//! This is model-based quantifier instantiation. The gaps between the elements are filled by simple rules. Where no rule
//! will do, the instances that fail join the formula, which is solved again.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::contents::LinearPiece;
use super::{ElementTerm, SymbolicFact, TableContents, evaluate_at, look_up, read_as};
use crate::budget::{Budget, limits, spend};
use crate::launch::SymbolicLaunch;
use crate::question::Table;
use crate::solve::{self, Assignment, Effort, SatResult};
use crate::term::{Role, Roles, Substitution, SymbolName, Term};

const MOST_ROUNDS: usize = 16;
/// A fact with more points is put to the solver.
const FEW_POINTS: usize = 2048;
/// For a fact about a given table, of which the solver knows too little.
const MANY_POINTS: usize = 1 << 18;
const MOST_LESSONS: usize = 24;
const OF_LAUNCH: Roles = Roles::of(&[Role::BlockSize, Role::GridSize, Role::ClusterSize, Role::Parameter]);

pub struct Completed {
    pub solution: Assignment,
    pub tables: Vec<TableContents>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Incomplete {
    /// No memory satisfies both the formula and the facts.
    Contradiction,
    GaveUp,
}

/// The elements that a solution gives, by index.
type Pins = BTreeMap<i128, i128>;

/// One solution on its way to whole tables.
struct Filler<'a> {
    launch: &'a SymbolicLaunch,
    solution: &'a Assignment,
    /// For each table, the ways to fill it.
    choices: Vec<Vec<TableContents>>,
    chosen: Vec<TableContents>,
    /// Instances that some way broke.
    lessons: Vec<Term>,
    budget: Budget,
}

/// What looking at the points of a fact showed.
enum Inspection {
    Holds,
    FailsAt(Vec<Vec<i128>>),
    Undecided,
}

impl SymbolicLaunch {
    /// From a solution of the formula, which includes the launch's facts. It may give another.
    pub fn complete(&self, formula: &Term, mut solution: Assignment) -> Result<Completed, Incomplete> {
        let budget = Budget::of(limits::MEMORY_COMPLETION);
        let mut formula = formula.clone();
        for _ in (0..MOST_ROUNDS).take_while(|_| !budget.is_spent()) {
            let elements = self.elements_in(self.sizes.iter().flatten().chain([&formula]));
            let corrections = self.corrections(&elements, &solution);
            let (lessons, hint) = if corrections.is_empty() {
                let choices =
                    self.memory.tables.iter().map(|table| self.fillings(*table, &elements, &solution)).collect();
                let mut filler = Filler {
                    launch: self,
                    solution: &solution,
                    choices,
                    chosen: Vec::new(),
                    lessons: Vec::new(),
                    budget,
                };
                if filler.fill() {
                    let tables = filler.chosen;
                    return Ok(Completed { solution, tables });
                }
                let same_launch =
                    formula.symbols(OF_LAUNCH).into_iter().map(|it| it.equals(&solution.value(&it).into()));
                (filler.lessons, Term::all(same_launch))
            } else {
                (corrections, self.at_notable_cells(&elements))
            };
            let wiser = self.with_memory_facts(&formula.and(&Term::all(lessons)));
            if std::mem::replace(&mut formula, wiser) == formula {
                break;
            }
            solution = match solve::satisfy(&formula.and(&hint), Effort::ShortSmt) {
                SatResult::Sat(solution) => solution,
                _ => match solve::satisfy(&formula, Effort::ShortSmt) {
                    SatResult::Sat(solution) => solution,
                    SatResult::Unsat => return Err(Incomplete::Contradiction),
                    SatResult::Unknown(_) => break,
                },
            };
        }
        Err(Incomplete::GaveUp)
    }

    /// For each element of a given table that the solution has wrong, what it is.
    fn corrections(&self, elements: &[ElementTerm], solution: &Assignment) -> Vec<Term> {
        let correction = |element: &ElementTerm| {
            let fact = self.is_at(element, solution.value(&element.index()))?;
            (solution.value(&fact) == 0)
                .then(|| element.index().equals(&solution.value(&element.index()).into()).implies(&fact))
        };
        elements.iter().filter_map(correction).collect()
    }

    /// That an element of a given table is the one with this index.
    fn is_at(&self, element: &ElementTerm, index: i128) -> Option<Term> {
        let ElementTerm { table, term } = element;
        let value = self.given(table.buffer)?.get(index)?;
        let is_whole = element.offset().modulo(&i128::from(table.bytes).into()).is_zero();
        Some(element.index().equals(&index.into()).and(&is_whole.implies(&read_as(*table, term).equals(&value.into()))))
    }

    /// That each element of a given table is one of those most likely to show a fault.
    fn at_notable_cells(&self, elements: &[ElementTerm]) -> Term {
        Term::all(elements.iter().filter_map(|element| {
            let contents = self.given(element.table.buffer)?;
            Some(Term::any(contents.notable.iter().filter_map(|index| self.is_at(element, *index))))
        }))
    }

    fn fillings(&self, table: Table, elements: &[ElementTerm], solution: &Assignment) -> Vec<TableContents> {
        if let Some(contents) = self.given(table.buffer) {
            return vec![TableContents::Given(contents.clone())];
        }
        let pin = |element: &ElementTerm| {
            let index = solution.value(&element.index());
            (index, solution.value(&self.read_element(table, &index.into())))
        };
        let pins: Pins = elements.iter().filter(|element| element.table == table).map(pin).collect();
        let rules = [following(&pins, 0), fresh(&pins), following(&pins, 1), zeros(&pins)];
        rules.into_iter().unique().map(|pieces| TableContents::Pieces(table, pieces)).collect()
    }
}

/// Each gap goes on from the element before it.
fn following(pins: &Pins, slope: i128) -> Vec<LinearPiece> {
    let pieces = pins.iter().map(|(&start, &value)| LinearPiece { start, value, slope });
    pieces.pad_using(1, |_| LinearPiece { start: 0, value: 0, slope }).collect()
}

fn zeros(pins: &Pins) -> Vec<LinearPiece> {
    let flat = |start, value| LinearPiece { start, value, slope: 0 };
    let with_gap = |(&start, &value): (&i128, &i128)| {
        [Some(flat(start, value)), (!pins.contains_key(&(start + 1))).then(|| flat(start + 1, 0))]
    };
    let before = pins.keys().next().map_or(0, |first| first - 1);
    std::iter::once(flat(before, 0)).chain(pins.iter().flat_map(with_gap).flatten()).collect()
}

/// The gaps take the values from 0 up that no given element has, as the rest of a permutation does.
fn fresh(pins: &Pins) -> Vec<LinearPiece> {
    let taken = pins.values().copied().sorted().collect_vec();
    let mut pieces = Vec::new();
    let mut start = pins.keys().next().map_or(0, |first| *first.min(&0));
    let mut value = 0;
    loop {
        if let Some(&value) = pins.get(&start) {
            pieces.push(LinearPiece { start, value, slope: 0 });
            start += 1;
        } else if taken.contains(&value) {
            value += 1;
        } else {
            pieces.push(LinearPiece { start, value, slope: 1 });
            let to_pin = pins.range(start..).next().map(|(index, _)| index - start);
            let to_taken = taken.iter().find(|it| **it > value).map(|it| it - value);
            let Some(length) = to_pin.into_iter().chain(to_taken).min() else { return pieces };
            start += length;
            value += length;
        }
    }
}

impl Filler<'_> {
    /// Backtracking: fills the next table, and checks each fact as soon as all its tables are filled.
    fn fill(&mut self) -> bool {
        let launch = self.launch;
        let position = self.chosen.len();
        let last_table = |fact: &SymbolicFact| {
            let tables = launch.elements_in([&fact.claim]).into_iter().map(|it| it.table);
            tables
                .filter_map(|table| launch.memory.tables.iter().position(|it| *it == table))
                .max()
                .map_or(0, |it| it + 1)
        };
        let mut due = launch.memory.stated.iter().filter(|fact| last_table(fact) == position);
        if self.budget.is_spent() || !due.all(|fact| self.holds(fact)) {
            return false;
        }
        let Some(choices) = self.choices.get(position).cloned() else { return true };
        choices.into_iter().any(|contents| {
            self.chosen.truncate(position);
            self.chosen.push(contents);
            self.fill()
        })
    }

    fn holds(&mut self, fact: &SymbolicFact) -> bool {
        let reads_given = |element: &ElementTerm| self.launch.given(element.table.buffer).is_some();
        let inspection = match self.enumerate(fact, FEW_POINTS) {
            Inspection::Undecided => match self.solve(fact) {
                Inspection::Undecided if self.launch.elements_in([&fact.claim]).iter().any(reads_given) => {
                    self.enumerate(fact, MANY_POINTS)
                }
                decided => decided,
            },
            decided => decided,
        };
        if let Inspection::FailsAt(points) = &inspection {
            let room = MOST_LESSONS.saturating_sub(self.lessons.len()).max(1);
            self.lessons.extend(points.iter().take(room).map(|point| fact.at(point.iter().map(|it| (*it).into()))));
        }
        matches!(inspection, Inspection::Holds)
    }

    fn value_of(&self, symbol: &Term, operands: &[i128]) -> i128 {
        let in_table = |contents: &TableContents| {
            let table = contents.table();
            let name = SymbolName::InitialContents { buffer: table.buffer, bytes: table.bytes as u8 };
            let value = contents.get((symbol.name()? == name).then(|| operands[0] / i128::from(table.bytes))?)?;
            Term::from(value).wrap(table.bits()).constant()
        };
        self.chosen.iter().find_map(in_table).unwrap_or_else(|| self.solution.value_at(symbol, operands))
    }

    fn evaluate(&self, term: &Term, point: &[i128]) -> Option<i128> {
        spend(1);
        evaluate_at(term, point, &|symbol, operands| self.value_of(symbol, operands))
    }

    fn enumerate(&self, fact: &SymbolicFact, most: usize) -> Inspection {
        let mut failures = Vec::new();
        let mut room = most;
        match self.visit(fact, &mut Vec::new(), &mut room, &mut failures) {
            _ if !failures.is_empty() => Inspection::FailsAt(failures),
            Some(()) => Inspection::Holds,
            None => Inspection::Undecided,
        }
    }

    /// `None` if it stops short.
    fn visit(
        &self,
        fact: &SymbolicFact,
        point: &mut Vec<i128>,
        room: &mut usize,
        failures: &mut Vec<Vec<i128>>,
    ) -> Option<()> {
        *room = room.checked_sub(1).filter(|_| failures.len() < MOST_LESSONS / 4)?;
        let Some([low, high]) = fact.ranges.get(point.len()) else {
            failures.extend((self.evaluate(&fact.claim, point)? == 0).then(|| point.clone()));
            return Some(());
        };
        (self.evaluate(low, point)?..self.evaluate(high, point)?).try_for_each(|value| {
            point.push(value);
            let visited = self.visit(fact, point, room, failures);
            point.pop();
            visited
        })
    }

    /// A given table stays a function, of which the solver knows what a survey of it showed.
    fn solve(&self, fact: &SymbolicFact) -> Inspection {
        let launch = self.launch;
        let sizes = fact.claim.symbols(OF_LAUNCH).into_iter().map(|it| (it.clone(), self.solution.value(&it).into()));
        let chosen = self.chosen.clone();
        let mut filled = Substitution::new(Role::InitialContents, move |term| {
            let SymbolName::InitialContents { buffer, .. } = term.name()? else { return None };
            let TableContents::Pieces(table, pieces) = chosen.iter().find(|it| it.table().buffer == buffer)? else {
                return None;
            };
            Some(look_up(pieces, &ElementTerm { table: *table, term: term.clone() }.index()).wrap(table.bits()))
        });
        let denial = !filled.apply(&Substitution::of(sizes).apply(&fact.claim));
        // The stated facts are what is in question.
        let denial = launch.instantiating(&launch.memory.surveyed, &denial);
        for hint in [Term::truth(true), launch.at_notable_cells(&launch.elements_in([&denial]))].into_iter().dedup() {
            match solve::solve(&denial.and(&hint), Effort::ShortSmt) {
                SatResult::Unsat if hint.is_true() => return Inspection::Holds,
                SatResult::Sat(solution) => {
                    let point = fact.variables.iter().map(|variable| solution.value(variable)).collect_vec();
                    if self.evaluate(&fact.claim, &point) == Some(0) {
                        return Inspection::FailsAt(vec![point]);
                    }
                }
                _ => {}
            }
        }
        Inspection::Undecided
    }
}
