//! Reads the host's half of a file: where its execution can start, and which of its functions lead to which kernels.
//!
//! Start at [`read_host`].

mod calls;

use std::sync::Arc;

pub(super) use self::calls::CallGraph;
use super::module::Module;
use super::outline::outline;
use super::translate::Kernel;
use crate::front::demangle;
use crate::front::document::Document;
use crate::front::host::{HostFunction, HostModule};
use crate::front::runtime::reveals_kernels;
use crate::ir::Type;
use crate::text::{Fault, ReadError};

const TOO_LARGE: &str = "one of its parameters is too large to follow";
const PUBLISHED: &str = "its address lies in a variable or an integer, through which any code may launch it";
const REVEALED: &str = "the file reads the kernel out of a graph's node, and may launch it in any way";
const UNSEEN_FROM_OUTSIDE: &[&str] = &["internal", "private", "linkonce_odr", "available_externally"];

/// One scalar of a kernel's arguments.
#[derive(Clone, Debug)]
pub struct ArgumentField {
    pub(super) argument: usize,
    /// In bytes.
    pub(super) offset: u64,
    pub(super) ty: Type,
}

/// `None` if a parameter is too large to be split.
pub(super) fn fields(module: &Module, symbol: &str) -> Option<Vec<ArgumentField>> {
    let parameters = module.header(symbol).ok()??.parameters.iter().enumerate();
    let split = parameters.map(|(argument, parameter)| {
        let lanes = parameter.attributes.pointee.as_ref().unwrap_or(&parameter.ty).split()?;
        let field = |lane: &super::types::Lane| {
            lane.offset.is_multiple_of(8).then_some(ArgumentField { argument, offset: lane.offset / 8, ty: lane.ty })
        };
        lanes.iter().map(field).collect::<Option<Vec<_>>>()
    });
    Some(split.collect::<Option<Vec<_>>>()?.concat())
}

pub fn read_host(
    file: &str,
    text: String,
    kernels: &[(String, Vec<ArgumentField>)],
    entries: &[String],
) -> Result<HostModule, ReadError> {
    let source = Arc::new(Document::new(&format!("{file}(host)"), text));
    let read = || -> Result<_, Fault> {
        let outline = outline(&source.text, 0..source.text.len())?.swap_remove(0);
        let module = Arc::new(Module::new(source.clone(), outline));
        Ok((Arc::new(CallGraph::of(&module, kernels)?), module))
    };
    let (calls, module) = read().map_err(|fault| source.error(fault))?;
    let defined = module.outline.functions.iter().filter(|(_, function)| function.body.is_some());
    let defined = defined.filter(|(symbol, _)| !calls.stubs.contains_key(*symbol) && !is_registration(symbol));
    let is_called = |symbol: &str, entry: &String| entry == symbol || *entry == demangle(symbol);
    if let Some(entry) = entries.iter().find(|entry| !defined.clone().any(|(symbol, _)| is_called(symbol, entry))) {
        return Err(ReadError::new(file, format!("the host's code defines no function called `{entry}`")));
    }
    let starts_at_main = entries.is_empty() && defined.clone().any(|(symbol, _)| symbol == "main");
    let taken = calls.taken();
    let is_entry = |symbol: &str| entries.iter().any(|entry| is_called(symbol, entry));
    let reached = calls.reached_from(defined.clone().map(|(symbol, _)| symbol).filter(|it| is_entry(it)).collect());
    let starts = defined.filter(|(symbol, function)| {
        let mut words = module.text()[function.header.range.clone()].split('@').take(1).flat_map(str::split_whitespace);
        let is_external = !words.any(|word| UNSEEN_FROM_OUTSIDE.contains(&word));
        match entries {
            [] => taken.contains(symbol) || if starts_at_main { *symbol == "main" } else { is_external },
            _ => is_entry(symbol) || taken.contains(symbol) && reached.contains(symbol),
        }
    });
    let function = |symbol: &String| {
        let function = Kernel::of_host(module.clone(), symbol.clone(), calls.clone());
        let translate = move || function.translate().map_err(|fault| function.module.source.error(fault));
        HostFunction { name: demangle(symbol), kernels: calls.kernels_near(symbol), translate: Box::new(translate) }
    };
    let address = |(stub, (kernel, _)): (&String, &(String, _))| Some((kernel.clone(), module.function_address(stub)?));
    let too_large = calls.stubs.values().filter(|(_, fields)| fields.is_none()).map(|it| (it.0.clone(), TOO_LARGE));
    let published = calls.published(&module).into_iter().map(|kernel| (kernel, PUBLISHED));
    let reads_nodes = module.outline.functions.keys().any(|symbol| reveals_kernels(symbol));
    let revealed = calls.stubs.values().filter(|_| reads_nodes).map(|(kernel, _)| (kernel.clone(), REVEALED));
    Ok(HostModule {
        functions: starts.map(|(symbol, _)| symbol).filter(|it| calls.launchers.contains(*it)).map(function).collect(),
        starts_at_main,
        addresses: calls.stubs.iter().filter_map(address).collect(),
        lost: itertools::chain!(too_large, published, revealed).collect(),
        ..HostModule::default()
    })
}

/// The compiler's own code, which tells the runtime of each kernel.
fn is_registration(symbol: &str) -> bool {
    symbol.starts_with("__hip_") || symbol.starts_with("__cuda_")
}
