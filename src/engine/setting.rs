//! The launches and inputs that a question is about.

use super::Expr;
use crate::ir::{BufferId, ParameterId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Setting {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    /// 1024 if absent.
    pub max_block: Option<u32>,
    pub warp_size: Option<u32>,
    /// The bits of scalar parameters. A pointer has 1 if it is null.
    pub arguments: Vec<(ParameterId, u64)>,
    /// Conditions with no binder.
    pub assumptions: Vec<Expr>,
    /// In bytes.
    pub sizes: Vec<(BufferId, Expr)>,
    pub may_alias: bool,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
}
