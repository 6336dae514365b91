//! Finds a fact that reads outside a stated size in every launch, which is a slip of the pen.

use itertools::Itertools;

use super::variable;
use crate::ir::Interface;
use crate::launch::SymbolicLaunch;
use crate::question::{Expr, Fact, TableRead, WHOLE_TABLE, print};
use crate::solve::{self, Effort};
use crate::term::Term;

/// Says which read it is. Only the ends of each range are tried.
pub fn read_outside(launch: &SymbolicLaunch, interface: &Interface, condition: &Expr) -> Option<String> {
    let is_bounded = |fact: &Fact| fact.ranges.iter().all(|[_, high]| *high != Expr::Integer(WHOLE_TABLE));
    let facts = Fact::prenex(condition)?.into_iter().filter(is_bounded);
    let mut reads = facts.flat_map(|fact| fact.body.table_reads().into_iter().map(move |read| (fact.clone(), read)));
    let (_, read) = reads.find(|(fact, read)| is_outside(launch, fact, read))?;
    let name = &interface.buffer(read.table.buffer).name;
    Some(format!("`{}` reads an element outside the size of `{name}`, in every launch", print(condition, interface)))
}

fn is_outside(launch: &SymbolicLaunch, fact: &Fact, TableRead { condition, table, index }: &TableRead) -> bool {
    let Some(size) = &launch.sizes[table.buffer.index()] else { return false };
    let index = launch.evaluate(index);
    let is_inside = index.non_negative().and(&((index + 1) * i128::from(table.bytes)).at_most(size));
    let is_impossible = |formula: &Term| solve::is_unsat(&formula.and(&launch.facts), Effort::Algebra);
    fact.ranges.iter().map(|_| [false, true]).multi_cartesian_product().any(|corner| {
        let mut terms = [launch.evaluate(condition), is_inside.clone()];
        for (number, (range, is_last)) in fact.ranges.iter().zip(corner).enumerate().rev() {
            let [low, high] = range.each_ref().map(|end| launch.evaluate(end));
            terms[0] = terms[0].and(&low.below(&high));
            let end = if is_last { high - 1 } else { low };
            terms = terms.map(|term| term.substitute(&variable(number), &end));
        }
        let [is_read, is_inside] = terms;
        is_impossible(&is_read.and(&is_inside))
            && solve::satisfy(&is_read.and(&launch.facts), Effort::ShortSmt).solution().is_some()
    })
}
