//! What a front end finds in the host's half of a file, whatever its format.

use std::collections::{BTreeMap, BTreeSet};

use crate::flow::Graph;
use crate::ir::{Interface, Location};
use crate::text::ReadError;

/// It knows each kernel by [`HostModule::name_of`].
#[derive(Default)]
pub struct HostModule {
    /// Those at which execution can start.
    pub functions: Vec<HostFunction>,
    pub starts_at_main: bool,
    /// For each kernel that has an address, the number that stands for it.
    pub addresses: BTreeMap<String, u64>,
    /// The kernels of which a launch may be missed, each with the reason.
    pub lost: BTreeMap<String, &'static str>,
    /// The kernels that are written inside their one launch, and so know it already.
    pub inline: BTreeSet<String>,
    /// Several kernels may have one symbol.
    pub(super) has_scopes: bool,
}

pub struct HostFunction {
    pub name: String,
    /// Those that it, or something that it calls, mentions.
    pub kernels: BTreeSet<String>,
    pub translate: Box<dyn Fn() -> Result<Graph, ReadError> + Send + Sync>,
}

impl HostModule {
    pub fn name_of(&self, kernel: &Interface) -> String {
        if self.has_scopes { scoped_name(&kernel.symbol, &kernel.location) } else { kernel.symbol.clone() }
    }
}

pub(super) fn scoped_name(symbol: &str, Location { file, line, column, .. }: &Location) -> String {
    format!("{symbol} at {file}:{line}:{column}")
}
