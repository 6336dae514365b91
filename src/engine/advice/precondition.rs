//! Looks for a short condition under which a kernel is safe.
//!
//! It proposes the mildest set of simple conditions that excludes every faulty launch seen so far. Each
//! proposal is proved, or gives one more faulty launch.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::engine::decide::{Decision, Depth};
use crate::engine::digest::USUAL;
use crate::engine::obligations::formula::uniform;
use crate::engine::{Binder, Class, Engine, Expr, Launch, Operator, Question, Relation, Witness};
use crate::ir::{Axis, ParameterKind, Scope, sign_extend};
use crate::model::SiteKind;
use crate::term::{Role, Roles, Term, visit_all};
use crate::time::Limits;

const MOST_PROPOSALS: usize = 40;
const MOST_CLAUSES: usize = 4;
/// It is advice, so it must not hold a report up for long.
const LONGEST: Duration = Duration::from_secs(3);
/// Pairs of parameters are compared only among the first few.
const MOST_COMPARED: usize = 6;

struct Clause {
    condition: Expr,
    term: Term,
    /// How much it asks of the user.
    cost: u32,
}

fn compare(operator: Operator, a: &Expr, b: impl Into<Expr>) -> Expr {
    Expr::binary(operator, a.clone(), b.into())
}

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self::Integer(value)
    }
}

impl Engine {
    /// A short condition, proved to leave none of the questions a witness, under which `fault`'s sites still run.
    pub fn safe_if(&self, questions: &[Question], fault: &Witness, limits: &Limits) -> Option<Expr> {
        let soon = Instant::now() + LONGEST;
        let limits = &Limits {
            deadline: Some(limits.share(0.5).deadline.map_or(soon, |deadline| deadline.min(soon))),
            ..limits.clone()
        };
        let mut clauses = self.clauses(limits)?;
        let (mut faulty, mut rejected) = (vec![fault.launch.clone()], Vec::<Vec<usize>>::new());
        for _ in 0..MOST_PROPOSALS {
            clauses.extend(faulty.last().map(|launch| self.clauses_short_of(launch)).unwrap_or_default());
            let excludes =
                |launch: &Launch| clauses.iter().positions(|clause| !self.holds_at(&clause.term, launch)).collect_vec();
            let mut cover = Cover {
                excluders: faulty.iter().map(excludes).collect(),
                clauses: &clauses,
                rejected: &rejected,
                best: None,
                work: 0,
            };
            cover.extend(&mut Vec::new(), 0);
            let chosen = cover.best.filter(|_| !limits.are_spent())?.1;
            let condition = chosen.iter().map(|index| clauses[*index].condition.clone()).reduce(Expr::and)?;
            let Some(engine) = self.assuming(condition.clone()).filter(|engine| engine.still_runs(fault, limits))
            else {
                rejected.push(chosen);
                continue;
            };
            let decisions =
                questions.iter().map(|question| engine.settle(question, Depth::Plain, 1, &limits.share(0.3)));
            match decisions.into_iter().find(|decision| !matches!(**decision, Decision::Proved(_))).as_deref() {
                None => return Some(condition),
                Some(Decision::Found(sightings)) => faulty.push(self.concrete_launch(&sightings[0].input)),
                Some(Decision::Unknown(crate::engine::Doubt { candidate: Some(candidate), .. })) => {
                    faulty.push(candidate.launch.clone())
                }
                Some(_) => rejected.push(chosen),
            }
        }
        None
    }

    fn holds_at(&self, condition: &Term, launch: &Launch) -> bool {
        let value = |term: &Term, _: &[i128]| match term.symbol().map(|symbol| (symbol.role, symbol.id as usize)) {
            Some((Role::BlockSize, axis)) => launch.block[axis].into(),
            Some((Role::GridSize, axis)) => launch.grid[axis].into(),
            Some((Role::Parameter, index)) => self.argument(launch, index).unwrap_or(0),
            _ => term.range().low,
        };
        condition.evaluate(&value) != Some(0)
    }

    fn argument(&self, launch: &Launch, index: usize) -> Option<i128> {
        let &(id, bits) = launch.arguments.iter().find(|(id, _)| id.index() == index)?;
        let ParameterKind::Integer(width) = self.kernel.interface.parameter(id).kind else { return None };
        Some(if width == 1 { bits.into() } else { sign_extend(bits, width).into() })
    }

    /// A condition that switches the faulty code off, or leaves it to one thread, is no help.
    fn still_runs(&self, fault: &Witness, limits: &Limits) -> bool {
        fault.events.iter().unique_by(|event| event.site).all(|event| {
            let class = match event.kind {
                SiteKind::Barrier => Class::Barrier,
                SiteKind::Assert => Class::Assert,
                _ => Class::Access,
            };
            let binders = vec![Binder { sites: Some(vec![event.site]), ..Binder::of(class) }, Binder::of(class)];
            let question =
                Question { binders, condition: Expr::Relation(Relation::Together(Scope::Thread), 0, 1).negated() };
            event.kind == SiteKind::Assert
                || matches!(*self.settle(&question, Depth::Plain, 1, limits), Decision::Found(_))
        })
    }

    /// Whether the launch is laid out along this axis.
    fn spans(&self, axis: Axis) -> bool {
        axis == Axis::X
            || [&self.launch.block, &self.launch.grid].iter().any(|sizes| sizes[axis as usize].range().high > 1)
    }

    fn clause(&self, condition: Expr, cost: u32) -> Option<Clause> {
        let term = uniform(&condition, &self.launch);
        term.constant().is_none().then_some(Clause { condition, term, cost })
    }

    fn clauses(&self, limits: &Limits) -> Option<Vec<Clause>> {
        let (digest, mut used) = (self.digest(USUAL, limits)?, Vec::new());
        let terms = digest
            .summary
            .events
            .iter()
            .flat_map(|event| [Some(&event.guard), event.touch().map(|touch| &touch.offset)])
            .flatten();
        visit_all(terms.chain(digest.sizes.iter().flatten()), Roles::from(Role::Parameter), |term| {
            used.push(term.clone())
        });
        let is_number = |id: &_| matches!(self.kernel.interface.parameter(*id).kind, ParameterKind::Integer(_));
        let ids = self
            .kernel
            .interface
            .parameter_ids()
            .filter(is_number)
            .filter(|id| used.contains(&self.launch.parameters[id.index()]));
        let parameters = ids.map(Expr::Parameter).collect_vec();
        let (block, grid) = (Expr::BlockSize(Axis::X), Expr::GridSize(Axis::X));
        let divides =
            |divisor: Expr, value: &Expr| compare(Operator::Equal, &compare(Operator::Rem, value, divisor), 0);
        let is_power = |value: &Expr| {
            compare(Operator::Equal, &compare(Operator::BitAnd, value, compare(Operator::Sub, value, 1)), 0)
        };
        let at_least = |value: &Expr, least: Expr| compare(Operator::LessEqual, &least, value.clone());

        let mut all =
            vec![(is_power(&block), 14), (divides(32.into(), &block), 13), (compare(Operator::Equal, &grid, 1), 40)];
        for axis in Axis::ALL {
            let (block, grid) = (Expr::BlockSize(axis), Expr::GridSize(axis));
            all.extend((1..=10).flat_map(|power| {
                [
                    (compare(Operator::LessEqual, &block, 1 << power), 22 - power),
                    (compare(Operator::Equal, &block, 1 << power), 34 - power),
                ]
            }));
            all.extend([
                (compare(Operator::LessEqual, &grid, 65535), 11),
                (compare(Operator::LessEqual, &grid, 1024), 16),
            ]);
            all.extend(
                [block, grid].iter().filter(|_| axis != Axis::X).map(|size| (compare(Operator::Equal, size, 1), 15)),
            );
        }

        for (index, parameter) in parameters.iter().enumerate() {
            all.extend([
                (at_least(parameter, 0.into()), 5),
                (at_least(parameter, 1.into()), 7),
                (is_power(parameter), 21),
            ]);
            all.extend(
                [(30, 9), (24, 11), (20, 12), (15, 13), (10, 17)]
                    .map(|(power, cost)| (compare(Operator::LessEqual, parameter, 1 << power), cost)),
            );
            all.extend((1..=8).map(|power| (divides((1 << power).into(), parameter), 15 + power)));
            all.push((compare(Operator::Equal, parameter, 0), 38));
            for axis in Axis::ALL.into_iter().filter(|axis| self.spans(*axis)) {
                let block = Expr::BlockSize(axis);
                let threads = compare(Operator::Mul, &Expr::GridSize(axis), block.clone());
                all.extend([
                    (divides(block.clone(), parameter), 19),
                    (at_least(parameter, block.clone()), 14),
                    (at_least(parameter, threads.clone()), 18),
                    (at_least(&block, parameter.clone()), 20),
                    (at_least(&threads, parameter.clone()), 20),
                ]);
            }
            let others =
                parameters.iter().take(MOST_COMPARED).filter(|other| *other != parameter && index < MOST_COMPARED);
            all.extend(others.map(|other| (at_least(parameter, other.clone()), 10)));
        }
        Some(all.into_iter().filter_map(|(condition, cost)| self.clause(condition, cost)).collect())
    }

    /// Witnesses are small, so the value just below one is often the limit.
    fn clauses_short_of(&self, launch: &Launch) -> Vec<Clause> {
        let arguments = launch
            .arguments
            .iter()
            .filter_map(|(id, _)| Some((Expr::Parameter(*id), self.argument(launch, id.index())?)));
        let sizes =
            [(Expr::BlockSize(Axis::X), launch.block[0].into()), (Expr::GridSize(Axis::X), launch.grid[0].into())];
        let large = arguments.chain(sizes).filter(|(_, value)| *value > 2 && *value < 1 << 20);
        large
            .filter_map(|(variable, value)| self.clause(compare(Operator::LessEqual, &variable, value - 1), 26))
            .collect()
    }
}

/// Finds the cheapest set of clauses that excludes each faulty launch.
struct Cover<'a> {
    /// For each launch, the clauses that exclude it.
    excluders: Vec<Vec<usize>>,
    clauses: &'a [Clause],
    rejected: &'a [Vec<usize>],
    best: Option<(u32, Vec<usize>)>,
    work: u32,
}

impl Cover<'_> {
    fn extend(&mut self, chosen: &mut Vec<usize>, cost: u32) {
        self.work += 1;
        let is_rejected = self.rejected.iter().any(|rejected| rejected.iter().all(|clause| chosen.contains(clause)));
        if is_rejected || self.work > 50_000 || self.best.as_ref().is_some_and(|(best, _)| cost >= *best) {
            return;
        }
        let open = self.excluders.iter().filter(|excluders| !excluders.iter().any(|clause| chosen.contains(clause)));
        let Some(excluders) = open.min_by_key(|excluders| excluders.len()).cloned() else {
            self.best = Some((cost, chosen.iter().copied().sorted().collect()));
            return;
        };
        for clause in excluders
            .into_iter()
            .sorted_by_key(|clause| self.clauses[*clause].cost)
            .take(if chosen.len() < MOST_CLAUSES { usize::MAX } else { 0 })
        {
            chosen.push(clause);
            self.extend(chosen, cost + self.clauses[clause].cost);
            chosen.pop();
        }
    }
}
