//! What memory holds when a launch begins: facts, given contents, and buffers that are parts of others.
//!
//! No formula has a quantifier. `instantiate` says of the elements in a formula what the facts say of all, which is
//! what a proof needs. `complete` extends a solution to whole tables, which is what a witness needs.

mod complete;
mod contents;
mod instantiate;
mod reach;

use std::sync::Arc;

pub use complete::{Completed, Incomplete};
pub use contents::{GivenContents, TableContents, look_up, pieces_of};
use itertools::Itertools;
pub(super) use reach::read_outside;

use super::{AssumedLaunch, SymbolicLaunch};
use crate::ir::{BufferId, Sign};
use crate::question::{Expr, Fact, Operator, Table};
use crate::term::{Interval, Role, SymbolName, Term};

#[derive(Clone, Default)]
pub struct KnownMemory {
    /// The tables that a condition, a size or a file speaks of.
    tables: Vec<Table>,
    /// The facts that have variables. The others are among the launch's.
    stated: Vec<SymbolicFact>,
    /// What follows from those.
    derived: Vec<SymbolicFact>,
    /// What holds of the given contents.
    surveyed: Vec<SymbolicFact>,
    given: Vec<Arc<GivenContents>>,
    /// For each alias, how many bytes into its root it starts.
    distances: Vec<(BufferId, Term)>,
}

#[derive(Clone)]
pub struct SymbolicFact {
    variables: Vec<Term>,
    ranges: Vec<[Term; 2]>,
    /// It holds for all values of the variables, since it is true outside their ranges.
    claim: Term,
}

/// An `InitialContents` in a formula that is one element of a table.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ElementTerm {
    table: Table,
    term: Term,
}

pub(super) fn variable(number: usize) -> Term {
    Term::variable(SymbolName::Bound(number as u8), Interval::signed(64))
}

fn raw_contents(buffer: BufferId, bytes: u64, offset: &Term) -> Term {
    let name = SymbolName::InitialContents { buffer, bytes: bytes as u8 };
    Term::function(name, Interval::signed(8 * bytes as u32), std::slice::from_ref(offset))
}

/// A term that is congruent to an element, as that element.
pub fn read_as(table: Table, term: &Term) -> Term {
    if table.sign == Sign::Signed { term.wrap(table.bits()) } else { term.modulo(&(1 << table.bits()).into()) }
}

impl ElementTerm {
    fn offset(&self) -> &Term {
        &self.term.operands()[0]
    }

    fn index(&self) -> Term {
        self.offset().div(&i128::from(self.table.bytes).into())
    }
}

impl SymbolicFact {
    pub fn new(launch: &SymbolicLaunch, Fact { ranges, body }: &Fact) -> Self {
        let variables = (0..ranges.len()).map(variable).collect_vec();
        let ranges = ranges.iter().map(|range| range.each_ref().map(|end| launch.evaluate(end))).collect_vec();
        let is_inside = variables.iter().zip(&ranges).flat_map(|(it, [low, high])| [low.at_most(it), it.below(high)]);
        Self { claim: Term::all(is_inside).implies(&launch.evaluate(body)), variables, ranges }
    }

    /// Whether it fails for some choice among these values of its variables.
    pub fn fails_among(&self, values: &[i128], value_of: &dyn Fn(&Term, &[i128]) -> i128) -> bool {
        let mut points = self.variables.iter().map(|_| values.iter().copied()).multi_cartesian_product();
        points.any(|point| evaluate_at(&self.claim, &point, value_of) == Some(0))
    }
}

/// With the variables of a fact at this point.
fn evaluate_at(term: &Term, point: &[i128], value_of: &dyn Fn(&Term, &[i128]) -> i128) -> Option<i128> {
    term.evaluate(&|symbol, operands| match symbol.name() {
        Some(SymbolName::Bound(number)) => point[usize::from(number)],
        _ => value_of(symbol, operands),
    })
}

/// Claim: if each element of a stretch is at most the next, it is at most every later one; and likewise for the other
/// comparisons. A proof needs that form, since it meets two elements and not those between them.
fn transitive_form(launch: &SymbolicLaunch, Fact { ranges, .. }: &Fact, conjunct: &Expr) -> Option<Fact> {
    let ([[low, high]], Expr::Binary(how @ (Operator::Less | Operator::LessEqual), a, b)) = (&ranges[..], conjunct)
    else {
        return None;
    };
    let (Expr::Element(table, lesser), Expr::Element(other, greater)) = (&**a, &**b) else { return None };
    let rises = (launch.evaluate(greater) - launch.evaluate(lesser)).constant().filter(|step| step.abs() == 1)? == 1;
    let first = if rises { lesser } else { greater };
    if table != other || (launch.evaluate(first) - variable(0)).mentions(Role::Universal) {
        return None;
    }
    let [i, j] = [0, 1].map(Expr::Bound);
    let at = |variable: &Expr| table.at(first.mapped(&|part| (*part == Expr::Bound(0)).then(|| variable.clone())));
    let [lesser, greater] = if rises { [at(&i), at(&j)] } else { [at(&j), at(&i)] };
    let gap = if *how == Operator::Less { Expr::binary(Operator::Sub, j.clone(), i.clone()) } else { 0.into() };
    let is_ordered = Expr::binary(Operator::LessEqual, Expr::binary(Operator::Add, lesser, gap), greater);
    let range = [low.clone(), Expr::binary(Operator::Add, high.clone(), 1)];
    Some(Fact { ranges: vec![range; 2], body: Expr::any([Expr::less(i, j).negated(), is_ordered]) })
}

impl SymbolicLaunch {
    /// Takes in what is assumed of memory, and gives the conditions that have no variables.
    pub(super) fn learn(&mut self, assumed: &AssumedLaunch) -> Vec<Term> {
        self.memory.tables = assumed.tables();
        self.memory.given = assumed.contents.clone();
        self.memory.distances =
            assumed.placements().iter().map(|alias| (alias.buffer, self.evaluate(&alias.offset))).collect();
        let prenex = |condition: &Expr| Fact::prenex(condition).expect("assumptions are checked as they are made");
        let (plain, stated): (Vec<_>, Vec<_>) =
            assumed.conditions.iter().flat_map(prenex).partition(|it| it.ranges.is_empty());
        let closures = |fact: &Fact| {
            fact.body.conjuncts().into_iter().filter_map(|it| transitive_form(self, fact, it)).collect_vec()
        };
        let of_contents = assumed.contents.iter().flat_map(|contents| &contents.facts).flat_map(prenex);
        self.memory.derived = stated.iter().flat_map(closures).map(|it| SymbolicFact::new(self, &it)).collect();
        self.memory.surveyed = of_contents.map(|it| SymbolicFact::new(self, &it)).collect();
        self.memory.stated = stated.iter().map(|fact| SymbolicFact::new(self, fact)).collect();
        plain.iter().map(|fact| self.evaluate(&fact.body)).collect()
    }

    /// The buffer whose memory this one names, and how many bytes into that it starts.
    pub fn placement(&self, buffer: BufferId) -> (BufferId, Term) {
        let distance = self.memory.distances.iter().find(|(alias, _)| *alias == buffer);
        (self.overlaps.root(buffer), distance.map_or(0.into(), |(_, bytes)| bytes.clone()))
    }

    /// So many bytes of a buffer as the launch finds them, read as signed. They are put in terms of a table's elements.
    pub fn initial_contents(&self, buffer: BufferId, bytes: u64, offset: &Term) -> Term {
        let (buffer, distance) = self.placement(buffer);
        let offset = offset + distance;
        let is_aligned = |table: &&Table| {
            bytes.is_power_of_two() && offset.modulo(&i128::from(bytes.min(table.bytes)).into()).is_false()
        };
        let Some(&table) = self.memory.tables.iter().filter(|table| table.buffer == buffer).find(is_aligned) else {
            return raw_contents(buffer, bytes, &offset);
        };
        let width = Term::from(i128::from(table.bytes));
        let given = self.given(buffer);
        let element = |offset: Term| match given.and_then(|it| it.get(offset.div(&width).constant()?)) {
            Some(value) => Term::from(value).wrap(table.bits()),
            None => raw_contents(buffer, table.bytes, &offset),
        };
        if bytes < table.bytes {
            let within = offset.modulo(&width);
            return element(&offset - &within).div(&(within * 8).pow2()).wrap(8 * bytes as u32);
        }
        let unit = Term::from(1 << table.bits());
        let mut parts = (0..bytes / table.bytes).rev().map(|part| element(&offset + &width * i128::from(part)));
        let highest = parts.next().expect("there is one");
        parts.fold(highest, |high, low| high * &unit + low.modulo(&unit))
    }

    pub(super) fn read_element(&self, table: Table, index: &Term) -> Term {
        read_as(table, &self.initial_contents(table.buffer, table.bytes, &(index * i128::from(table.bytes))))
    }

    pub fn given(&self, buffer: BufferId) -> Option<&Arc<GivenContents>> {
        self.memory.given.iter().find(|contents| contents.table.buffer == buffer)
    }

    pub fn has_tables(&self) -> bool {
        !self.memory.tables.is_empty()
    }

    /// Whether anything that is assumed speaks of the symbol.
    pub fn constrains(&self, symbol: &Term) -> bool {
        let of_memory =
            self.memory.stated.iter().map(|fact| &fact.claim).chain(self.memory.distances.iter().map(|it| &it.1));
        self.sizes.iter().flatten().chain([&self.facts]).chain(of_memory).any(|term| term.contains(symbol))
    }

    /// The elements of tables in some terms, inner ones first.
    fn elements_in<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Vec<ElementTerm> {
        let element = |term: Term| {
            let SymbolName::InitialContents { buffer, bytes } = term.name()? else { return None };
            let table = *self.memory.tables.iter().find(|it| (it.buffer, it.bytes) == (buffer, bytes.into()))?;
            Some(ElementTerm { table, term })
        };
        terms.into_iter().flat_map(|term| term.symbols(Role::InitialContents)).unique().filter_map(element).collect()
    }
}
