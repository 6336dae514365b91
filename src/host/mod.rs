//! From the model of a host function to the launches that it makes of one kernel. Start at [`launches`].
//!
//! `inputs` takes the memory out of the model, `slice` the loops that do not matter, and `rotation` the pointers that a
//! loop swaps. The summary of what is left has each launch as a run of stores, which `site` collects. `pointers` and
//! `copies` work out which arguments share memory, `tidy` simplifies, and `facts` states it all as a user would.
//! `path` replays the host for a witness.

mod copies;
mod facts;
mod inputs;
mod path;
mod pointers;
mod rotation;
mod site;
mod slice;
mod tidy;

use std::sync::Arc;

use itertools::Itertools;
pub use path::HostPath;
use rustc_hash::FxHashSet;

use crate::ir::{BufferId, HostLog, Location, Parameter, ParameterId, Value};
use crate::launch::AssumedLaunch;
use crate::model::Kernel;
use crate::question::{Expr, Operator};
use crate::term::{Quantity, SymbolName};

/// Some launches of a kernel from one place in the host's code.
pub struct HostLaunch {
    /// The entry point.
    pub function: String,
    pub location: Location,
    /// The host's values that are no arguments. They follow the kernel's own parameters.
    pub extra_parameters: Vec<Parameter>,
    /// Those parameters, of either kind, that the host is given and does not compute.
    pub inputs: Vec<ParameterId>,
    /// The host's values that have no name in its source, such as what it finds in memory through a computed pointer.
    pub nameless: Vec<ParameterId>,
    pub assumed: AssumedLaunch,
    /// Those of its conditions that follow from the others, and help only the prover.
    pub implied: Vec<Expr>,
    pub path: HostPath,
}

impl HostLaunch {
    /// With each size and argument replaced by what the host makes it, where the host has names for that.
    pub fn in_own_terms(&self, expr: &Expr) -> Expr {
        expr.mapped(&|part| self.definition(part).filter(|_| !self.is_chosen(part)).map(|it| self.in_own_terms(it)))
    }

    /// Whether a condition is about nothing but what the host's caller chooses.
    pub fn can_bring_about(&self, condition: &Expr) -> bool {
        !condition.contains(&|part| is_variable(part) && !self.is_chosen(part))
    }

    /// The variables in which a condition on the launch can be stated.
    pub fn chosen(&self) -> impl Iterator<Item = Expr> {
        let defined = self.assumed.conditions.iter().filter_map(|condition| match condition {
            Expr::Binary(Operator::Equal, passed, _) => Some((**passed).clone()),
            _ => None,
        });
        self.inputs.iter().copied().map(Expr::Parameter).chain(defined.filter(|it| self.is_chosen(it))).unique()
    }

    /// A size or an argument that comes of a nameless value stands for that value.
    fn is_chosen(&self, variable: &Expr) -> bool {
        let is_nameless = |part: &Expr| matches!(part, Expr::Parameter(id) if self.nameless.contains(id));
        matches!(variable, Expr::Parameter(id) if self.inputs.contains(id))
            || !is_nameless(variable) && self.definition(variable).is_some_and(|value| value.contains(&is_nameless))
    }

    fn definition(&self, variable: &Expr) -> Option<&Expr> {
        self.assumed.conditions.iter().filter(|_| is_variable(variable)).find_map(|condition| match condition {
            Expr::Binary(Operator::Equal, passed, value) if **passed == *variable => Some(&**value),
            _ => None,
        })
    }

    pub fn has_facts_of(&self, other: &Self) -> bool {
        let unordered = |it: &Self| {
            let conditions: FxHashSet<_> = it.assumed.conditions.iter().cloned().collect();
            (conditions, AssumedLaunch { conditions: Vec::new(), ..it.assumed.clone() })
        };
        self.extra_parameters == other.extra_parameters && unordered(self) == unordered(other)
    }
}

/// Claim: each launch of the kernel that the function makes, in a run without signed overflow, is among these.
///
/// It fails, with the cause, if one may have been missed. The host knows the kernel by `name`, and by `address` if it has one.
pub fn launches(
    function: &Kernel,
    kernel: &Kernel,
    name: &str,
    address: Option<u64>,
) -> Result<Vec<HostLaunch>, String> {
    if let Some(at) = address.and_then(|address| inputs::escape_of(function, address)) {
        return Err(format!("its address is stored or passed on at {at}"));
    }
    let log = HostLog::Launches(name);
    let model = Arc::new(rotation::with_phases(slice::without_idle_loops(inputs::without_memory(function, log))));
    let copies = copies::PointerCopies::of(function);
    let sites = site::sites(&model, kernel, log)?.into_iter().flat_map(site::by_block).collect_vec();
    let mut tidier = tidy::Tidier::new();
    let sites = sites.into_iter().filter_map(|site| tidier.tidied(site)).collect_vec();
    let cases = sites.into_iter().flat_map(|site| pointers::cases(site, &model, kernel, &copies));
    Ok(cases.map(|site| facts::state(site, &model, kernel)).collect())
}

fn is_variable(expr: &Expr) -> bool {
    matches!(expr, Expr::Parameter(_) | Expr::BlockSize(_) | Expr::GridSize(_))
}

/// The value of the host's model that a symbol stands for.
fn model_value(symbol: SymbolName) -> Option<Value> {
    if let SymbolName::Havoc(Quantity::Value(value)) = symbol { Some(value) } else { None }
}

fn buffer_of(model: &Kernel, log: HostLog) -> Option<BufferId> {
    let name = log.buffer_name();
    model.interface.buffer_ids().find(|id| model.interface.buffer(*id).name == name)
}
