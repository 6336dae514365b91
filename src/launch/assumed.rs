//! What the user assumes of a launch and of the memory that it finds.

use std::sync::Arc;

use itertools::Itertools;

use super::GivenContents;
use crate::analysis::Overlaps;
use crate::ir::{BufferId, Interface, Parameter, ParameterId};
use crate::question::{Expr, Operator, Table};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AssumedLaunch {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    /// In blocks.
    pub cluster: Option<[u32; 3]>,
    /// 1024 if absent.
    pub max_block: Option<u32>,
    pub warp_size: Option<u32>,
    /// The bits of scalar parameters. A pointer has 1 if it is null.
    pub arguments: Vec<(ParameterId, u64)>,
    /// They have no binder, and `Fact::prenex` takes each.
    pub conditions: Vec<Expr>,
    /// In bytes.
    pub sizes: Vec<(BufferId, Expr)>,
    pub contents: Vec<Arc<GivenContents>>,
    /// No buffer has two, and they form no cycle.
    pub aliases: Vec<Alias>,
    /// The conditions are a host's. No size is then taken to be 1 just because the kernel does not read it.
    pub is_from_host: bool,
    pub may_alias: bool,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
}

/// `buffer` starts `offset` bytes into `target`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    pub buffer: BufferId,
    pub target: BufferId,
    pub offset: Expr,
}

impl AssumedLaunch {
    /// The tables that a condition, a size or a file speaks of.
    pub fn tables(&self) -> Vec<Table> {
        let expressions = self.conditions.iter().chain(self.sizes.iter().map(|(_, bytes)| bytes));
        let read = expressions.flat_map(Expr::table_reads).map(|read| read.table);
        self.contents.iter().map(|contents| contents.table).chain(read).unique().collect()
    }

    /// Where the buffer starts in the last target that its aliases lead to.
    pub fn followed(&self, buffer: BufferId) -> Alias {
        let Some(own) = self.aliases.iter().find(|alias| alias.buffer == buffer) else {
            return Alias { buffer, target: buffer, offset: 0.into() };
        };
        let Alias { target, offset, .. } = self.followed(own.target);
        Alias { buffer, target, offset: Expr::binary(Operator::Add, own.offset.clone(), offset) }
    }

    /// The aliases with one target for each group, which is its table if it has one.
    pub fn placements(&self) -> Vec<Alias> {
        let members = self.aliases.iter().flat_map(|alias| [alias.buffer, alias.target]).unique();
        let tables = self.tables().into_iter().map(|table| self.followed(table.buffer)).collect_vec();
        let placed = members.map(|buffer| self.followed(buffer)).map(|alias| {
            let Some(table) = tables.iter().find(|table| table.target == alias.target) else { return alias };
            Alias {
                target: table.buffer,
                offset: Expr::binary(Operator::Sub, alias.offset, table.offset.clone()),
                ..alias
            }
        });
        placed.filter(|alias| alias.buffer != alias.target).collect()
    }

    pub fn overlaps(&self) -> Overlaps {
        Overlaps {
            are_free: self.may_alias,
            roots: self.placements().iter().map(|it| (it.buffer, it.target)).collect(),
        }
    }
}

impl AssumedLaunch {
    /// A tensor map whose box is not given has none, so that a copy through it is not understood.
    pub fn with_empty_boxes(mut self, interface: &Interface) -> Self {
        let is_box = |id: &ParameterId| interface.parameter(*id).name.ends_with(Parameter::BOX);
        for id in interface.parameter_ids().filter(is_box) {
            if self.arguments.iter().all(|(given, _)| *given != id) {
                self.arguments.push((id, 0));
            }
        }
        self
    }
}
