//! The facts about memory that a kernel may rest on, for each table that its addresses or tests depend on.

use itertools::Itertools;

use super::clauses::{parameters_in_use, value_in_run};
use super::ordinary::Extents;
use crate::advice::sizes::{expression, likely_length};
use crate::engine::{Counterexample, Engine};
use crate::ir::{BufferId, Sign, Space};
use crate::launch::SymbolicFact;
use crate::question::{Expr, Fact, Operator, Table};
use crate::replay::RunInput;
use crate::summary::{Precision, Summary, SummaryEvent};
use crate::term::{Role, SymbolName, Term, visit_all};

const MOST_TABLES: usize = 4;
/// Where a run was given no cell of a table, it is likely to have read these.
const FIRST_CELLS: std::ops::Range<i128> = 0..16;
const CEILINGS: [i128; 2] = [1 << 30, 1 << 20];

/// Which faults a fact is likely to exclude.
#[derive(Clone, Copy, PartialEq)]
pub enum FactKind {
    Range,
    Collision,
}

pub struct TableClause {
    pub table: Table,
    pub condition: Expr,
    pub cost: u32,
    pub kind: FactKind,
}

fn tables_in(term: &Term) -> impl Iterator<Item = BufferId> + use<> {
    term.symbols(Role::InitialContents).into_iter().filter_map(|cell| match cell.name()? {
        SymbolName::InitialContents { buffer, .. } => Some(buffer),
        _ => None,
    })
}

fn indexes(event: &SummaryEvent, buffer: BufferId) -> bool {
    event.access().is_some_and(|access| tables_in(&access.offset).contains(&buffer))
}

pub fn table_clauses(engine: &Engine, summary: &Summary, parameters: &[Expr]) -> Vec<TableClause> {
    let offsets = summary.events.iter().filter_map(SummaryEvent::access).map(|access| access.offset.clone());
    let tests = summary.events.iter().map(|event| event.path.tested()).dedup();
    let buffers = offsets.chain(tests).flat_map(|term| tables_in(&term)).unique();
    let tables = buffers.filter_map(|buffer| Table::of(&engine.kernel().interface, buffer).ok());
    let tables = tables.filter(|table| !table.holds_floats && engine.launch().given(table.buffer).is_none());
    tables.take(MOST_TABLES).flat_map(|table| on_table(engine, summary, table, parameters)).collect()
}

fn on_table(engine: &Engine, summary: &Summary, table: Table, parameters: &[Expr]) -> Vec<TableClause> {
    let length = likely_length(engine, table.buffer, table.bytes);
    let clause = |condition, cost, kind| TableClause { table, condition, cost, kind };
    let within = |operator, limit: &Expr, cost| {
        let is_inside = |element: Expr| {
            let is_natural = Expr::binary(Operator::LessEqual, 0, element.clone());
            let is_below = Expr::binary(operator, element, limit.clone());
            if table.sign == Sign::Signed { is_natural.and(is_below) } else { is_below }
        };
        clause(table.each(length.clone(), is_inside), cost, FactKind::Range)
    };
    let accesses = summary.events.iter().filter_map(SummaryEvent::access);
    let is_updated =
        accesses.clone().any(|it| it.buffer == Some(table.buffer) && it.atomic.is_some() && it.direction.writes());
    let is_global = |it: &BufferId| engine.kernel().interface.buffer(*it).space == Space::Global;
    let is_steered = |it: &BufferId| {
        summary
            .events
            .iter()
            .any(|event| event.access().is_some_and(|own| own.buffer == Some(*it)) && indexes(event, table.buffer))
    };
    let sized = accesses
        .filter_map(|access| access.buffer)
        .unique()
        .filter(|it| is_global(it) || is_steered(it))
        .filter(|it| *it != table.buffer && summary.sizes[it.index()].is_some());
    let capacities =
        sized.map(|it| likely_length(engine, it, engine.kernel().interface.buffer(it).element_bytes())).collect_vec();

    // That which multiplies an element is the length of a row, and says nothing of how many rows there are.
    let is_stride = |parameter: &Expr| {
        let parameter = engine.launch().evaluate(parameter);
        let offsets = summary.events.iter().filter_map(SummaryEvent::access).map(|access| &access.offset);
        let mut is_found = false;
        visit_all(offsets, Role::InitialContents.into(), |part| {
            is_found |= part.factors().contains(&parameter) && tables_in(part).contains(&table.buffer);
        });
        is_found
    };

    let mut all = Vec::new();
    all.extend(is_updated.then(|| clause(table.zeroed(), 8, FactKind::Collision)));
    for (limit, cost) in
        capacities.iter().map(|it| (it, 9)).chain(parameters.iter().filter(|it| !is_stride(it)).map(|it| (it, 11)))
    {
        all.extend([within(Operator::LessEqual, limit, cost), within(Operator::Less, limit, cost + 1)]);
    }
    all.extend(room_for_index(engine, summary, table).map(|limit| within(Operator::Less, &limit, 7)));
    all.extend(CEILINGS.into_iter().zip(13..).map(|(limit, cost)| within(Operator::Less, &limit.into(), cost)));
    if length != Expr::Integer(1) && summary.events.iter().any(|event| indexes(event, table.buffer)) {
        all.extend([
            clause(table.sorted(length.clone()), 8, FactKind::Collision),
            clause(table.distinct(length), 9, FactKind::Collision),
        ]);
    }
    all
}

/// The bound on an element under which the accesses that it steers stay inside their buffers.
fn room_for_index(engine: &Engine, summary: &Summary, table: Table) -> Option<Expr> {
    let limits = summary.events.iter().filter(|event| indexes(event, table.buffer)).filter_map(|event| {
        let access = event.access()?;
        let size = summary.sizes[access.buffer?.index()].as_ref()?;
        let element = access.offset.atoms().find(|atom| tables_in(atom).contains(&table.buffer))?;
        let (stride, rest) = access.offset.split_by(element);
        let room = size - Extents::under(engine, &event.guard).greatest(&rest)? - access.footprint.size();
        let (rows, left) = (&room + &stride).split_by(&stride);
        Some(if left.is_false() { rows } else { room.div(&stride) + 1 })
    });
    expression(&limits.min_by_key(|limit| limit.constant())?)
}

/// Whether a condition fails of the launch, or of the cells that the run was given.
pub fn is_broken_by(engine: &Engine, condition: &Expr, input: &RunInput) -> bool {
    let value_of = |symbol: &Term, operands: &[i128]| value_in_run(engine, input, symbol, operands);
    Fact::prenex(condition).into_iter().flatten().any(|fact| {
        let tables = fact.body.table_reads().into_iter().map(|read| read.table).collect_vec();
        let cells = input.presets.iter().cartesian_product(&tables).filter(|(cell, table)| cell.buffer == table.buffer);
        let cells = cells.map(|(cell, table)| i128::from(cell.offset) / i128::from(table.bytes)).unique().collect_vec();
        let cells = if cells.is_empty() { FIRST_CELLS.collect() } else { cells };
        SymbolicFact::new(engine.launch(), &fact).fails_among(&cells, &value_of)
    })
}

/// The likeliest fact that the cells on which a fault rests break.
pub fn excluding_fact(engine: &Engine, fault: &Counterexample) -> Option<Expr> {
    let Counterexample { input, events, .. } = fault;
    let summary = engine.summary(Precision::USUAL);
    let is_pair = events.iter().filter(|event| event.access.is_some()).count() == 2;
    let at_fault = summary.events.iter().filter(|own| events.iter().any(|event| event.site == own.site)).collect_vec();
    let matters = |TableClause { table, kind, .. }: &TableClause| {
        let is_address = at_fault.iter().any(|event| indexes(event, table.buffer));
        let is_given = input.presets.iter().any(|cell| cell.buffer == table.buffer);
        if is_pair { is_address } else { *kind == FactKind::Range && is_given }
    };
    let parameters = parameters_in_use(engine, &summary);
    let clauses = table_clauses(engine, &summary, &parameters).into_iter().filter(matters);
    // Two accesses collide within any range, unless it is the stride between rows.
    let mut clauses = clauses.sorted_by_key(|clause| (clause.kind == FactKind::Range, clause.cost));
    clauses.find(|clause| is_broken_by(engine, &clause.condition, input)).map(|clause| clause.condition)
}
