//! The launches that a question is about, from what is declared and assumed to terms.
//!
//! A kernel declares some of its launch (`ir::DeclaredLaunch`), and the user assumes more ([`AssumedLaunch`]).
//! [`resolve`] adds the defaults and gives a [`SymbolicLaunch`]. One concrete launch is a [`Geometry`] of numbers.

mod defaults;
mod geometry;
mod resolve;
mod symbolic;

pub use defaults::describe_defaults;
pub use geometry::{Geometry, ThreadIds};
pub use resolve::{NoLaunch, Preconditions, narrow, resolve};
pub use symbolic::{SymbolicLaunch, as_expression, bit};

use crate::ir::{BufferId, ParameterId};
use crate::question::Expr;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AssumedLaunch {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    /// 1024 if absent.
    pub max_block: Option<u32>,
    pub warp_size: Option<u32>,
    /// The bits of scalar parameters. A pointer has 1 if it is null.
    pub arguments: Vec<(ParameterId, u64)>,
    /// They have no binder.
    pub conditions: Vec<Expr>,
    /// In bytes.
    pub sizes: Vec<(BufferId, Expr)>,
    pub may_alias: bool,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
}
