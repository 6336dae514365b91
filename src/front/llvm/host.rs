//! Reads the host's half of a file: where its execution can start, and which of its functions lead to which kernels.
//!
//! Start at [`read_host`].

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Module;
use super::outline::outline;
use super::scan::{Scanner, identifier};
use super::translate::Kernel;
use crate::flow::Graph;
use crate::front::demangle;
use crate::front::document::Document;
use crate::front::runtime::{RuntimeCall, kernel_of_stub};
use crate::ir::Type;
use crate::text::{Fault, ReadError};

const UNSEEN_FROM_OUTSIDE: &[&str] = &["internal", "private", "linkonce_odr", "available_externally"];

/// One scalar of a kernel's arguments.
#[derive(Clone, Debug)]
pub struct ArgumentField {
    pub(super) argument: usize,
    /// In bytes.
    pub(super) offset: u64,
    pub(super) ty: Type,
}

pub struct HostModule {
    /// Those at which execution can start, and which may launch something.
    pub functions: Vec<HostFunction>,
    pub starts_at_main: bool,
    /// For each kernel, the number that stands for its address.
    pub addresses: FxHashMap<String, u64>,
    /// The kernels whose addresses lie in variables or become integers, where code that is not followed may find them.
    pub published: BTreeSet<String>,
}

pub struct HostFunction {
    pub name: String,
    /// The symbols of the kernels that it, or something that it calls, mentions.
    pub kernels: BTreeSet<String>,
    pub translate: Box<dyn Fn() -> Result<Graph, ReadError> + Send + Sync>,
}

/// What the translation of each function needs to know of the others.
pub(super) struct CallGraph {
    /// By the symbol of a stub: the kernel's symbol, and its fields if the device's half has it.
    pub stubs: FxHashMap<String, (String, Option<Vec<ArgumentField>>)>,
    /// By the symbol of a function or a variable.
    mentions: FxHashMap<String, Vec<Mention>>,
    /// The functions from which a launch, or a kernel's address, can be reached.
    pub launchers: FxHashSet<String>,
}

#[derive(PartialEq, Eq, Hash, Clone)]
struct Mention {
    symbol: String,
    is_call: bool,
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
    let taken: FxHashSet<_> = calls.mentions.values().flatten().filter(|it| !it.is_call).map(|it| &it.symbol).collect();
    let starts = defined.filter(|(symbol, function)| {
        let mut words = module.text()[function.header.range.clone()].split('@').take(1).flat_map(str::split_whitespace);
        let is_external = !words.any(|word| UNSEEN_FROM_OUTSIDE.contains(&word));
        match entries {
            [] => taken.contains(symbol) || if starts_at_main { *symbol == "main" } else { is_external },
            _ => entries.iter().any(|entry| is_called(symbol, entry)),
        }
    });
    let function = |symbol: &String| {
        let function = Kernel::of_host(module.clone(), symbol.clone(), calls.clone());
        let translate = move || function.translate().map_err(|fault| function.module.source.error(fault));
        let kernels = calls.stubs_near(symbol, |_| true).map(|stub| calls.stubs[stub].0.clone()).collect();
        HostFunction { name: demangle(symbol), kernels, translate: Box::new(translate) }
    };
    let variables = module.outline.globals.keys().filter(|it| !it.starts_with("llvm.") && calls.stub(it).is_none());
    let published = variables.flat_map(|it| &calls.mentions[it]).filter_map(|it| calls.stub(&it.symbol));
    let is_converted = |symbol: &&String| {
        ["ptrtoint (ptr @", "ptrtoint ptr @"].iter().any(|cast| module.text().contains(&format!("{cast}{symbol} ")))
    };
    let has_casts = module.text().contains("ptrtoint (ptr @") || module.text().contains("ptrtoint ptr @");
    let symbols = module.outline.functions.keys().chain(module.outline.globals.keys()).filter(|_| has_casts);
    let published = published
        .chain(symbols.filter(|it| calls.stub(it).is_some()).filter(is_converted).filter_map(|it| calls.stub(it)));
    let address = |(stub, (kernel, _)): (&String, &(String, _))| Some((kernel.clone(), module.function_address(stub)?));
    Ok(HostModule {
        functions: starts.map(|(symbol, _)| symbol).filter(|it| calls.launchers.contains(*it)).map(function).collect(),
        starts_at_main,
        addresses: calls.stubs.iter().filter_map(address).collect(),
        published: published.map(|stub| calls.stubs[stub].0.clone()).collect(),
    })
}

/// The compiler's own code, which tells the runtime of each kernel.
fn is_registration(symbol: &str) -> bool {
    symbol.starts_with("__hip_") || symbol.starts_with("__cuda_")
}

impl CallGraph {
    fn of(module: &Module, kernels: &[(String, Vec<ArgumentField>)]) -> Result<Self, Fault> {
        let fields: FxHashMap<_, _> = kernels.iter().map(|(symbol, fields)| (symbol, fields)).collect();
        let stub = |symbol: &String| {
            let kernel = kernel_of_stub(symbol)?;
            let fields = fields.get(&kernel).map(|it| it.to_vec());
            Some((symbol.clone(), (kernel, fields)))
        };
        let stubs = module.outline.functions.keys().filter_map(stub).collect();
        let bodies =
            module.outline.functions.iter().filter_map(|(symbol, it)| Some((symbol, &it.body.as_ref()?.range)));
        let items = bodies.chain(module.outline.globals.iter().map(|(symbol, it)| (symbol, &it.range)));
        let mentions = items.map(|(symbol, range)| Ok((symbol.clone(), mentions(module.text(), range.clone())?)));
        let mut graph =
            Self { stubs, mentions: mentions.collect::<Result<_, Fault>>()?, launchers: FxHashSet::default() };
        let mut users = FxHashMap::<&String, Vec<&String>>::default();
        let mut pending = Vec::new();
        for (user, mention) in graph.mentions.iter().flat_map(|(user, all)| all.iter().map(move |it| (user, it))) {
            users.entry(&mention.symbol).or_default().extend(mention.is_call.then_some(user));
            let launches = RuntimeCall::of(&mention.symbol).is_some_and(RuntimeCall::launches);
            pending.extend((launches || graph.stub(&mention.symbol).is_some()).then_some(user));
        }
        let mut launchers = FxHashSet::default();
        while let Some(symbol) = pending.pop() {
            if launchers.insert(symbol.clone()) {
                pending.extend(users.get(symbol).into_iter().flatten());
            }
        }
        graph.launchers = launchers;
        Ok(graph)
    }

    /// The stub that a symbol stands for. In HIP, a kernel's address is that of a variable with the kernel's symbol.
    pub fn stub(&self, symbol: &str) -> Option<&String> {
        let of_handle = || {
            let held = self.mentions.get(symbol)?.iter().filter_map(|it| self.stubs.get_key_value(&it.symbol));
            held.into_iter().find(|(_, (kernel, _))| kernel == symbol)
        };
        self.stubs.get_key_value(symbol).or_else(of_handle).map(|(stub, _)| stub)
    }

    /// Those that a launch through a pointer may stand for. Any other can only have come through memory.
    pub fn stubs_by_address(&self, function: &str) -> Vec<&String> {
        self.stubs_near(function, |mention| !mention.is_call).collect()
    }

    /// Of the mentions in a function and in all that it calls, apart from the stubs themselves.
    fn stubs_near(&self, function: &str, counts: impl Fn(&Mention) -> bool) -> impl Iterator<Item = &String> {
        let mut seen = FxHashSet::from_iter([function]);
        let mut pending = vec![function];
        let mut stubs = BTreeSet::new();
        while let Some(user) = pending.pop() {
            for mention in self.mentions.get(user).into_iter().flatten() {
                match self.stub(&mention.symbol) {
                    Some(stub) => stubs.extend(counts(mention).then_some(stub)),
                    None if mention.is_call && seen.insert(&mention.symbol) => pending.push(&mention.symbol),
                    None => {}
                }
            }
        }
        stubs.into_iter()
    }
}

fn mentions(text: &str, range: Range<usize>) -> Result<Vec<Mention>, Fault> {
    let mut all = Vec::new();
    let mut scanner = Scanner::new(text, range.clone());
    while scanner.skip_space() {
        if !scanner.skip_comment() {
            let line = text[scanner.position..range.end].lines().next().unwrap_or_default();
            let is_debug = line.starts_with("#dbg_") || line.contains("@llvm.dbg.");
            // A variable's text starts with its own name.
            scanner.statement(&mut |name| {
                let symbol = text[name.clone()].strip_prefix('@').filter(|_| name.start > range.start && !is_debug);
                let is_call = text[name.end..].starts_with('(');
                all.extend(symbol.map(|symbol| Mention { symbol: identifier(symbol), is_call }));
            })?;
        }
    }
    Ok(all.into_iter().unique().collect())
}
