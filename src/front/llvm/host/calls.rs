//! Which functions and variables of the host mention which, as far as launches are concerned.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ArgumentField;
use crate::front::llvm::module::Module;
use crate::front::llvm::scan::{Scanner, identifier};
use crate::front::llvm::types::{Kind, Type};
use crate::front::runtime::{RuntimeCall, is_of_cpp_library, kernel_of_stub};
use crate::text::Fault;

/// What the translation of each function needs to know of the others.
pub struct CallGraph {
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

impl CallGraph {
    pub fn of(module: &Module, kernels: &[(String, Vec<ArgumentField>)]) -> Result<Self, Fault> {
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

    /// The kernels that a function, or something that it calls, mentions.
    pub fn kernels_near(&self, function: &str) -> BTreeSet<String> {
        self.stubs_near(function, |_| true).map(|stub| self.stubs[stub].0.clone()).collect()
    }

    /// All that these mention, directly or not.
    pub fn reached_from<'a>(&'a self, mut pending: Vec<&'a String>) -> FxHashSet<&'a String> {
        let mut seen = FxHashSet::default();
        while let Some(user) = pending.pop() {
            let mentioned = self.mentions.get(user).into_iter().flatten().map(|it| &it.symbol);
            pending.extend(mentioned.filter(|it| seen.insert(*it)));
        }
        seen
    }

    /// The functions whose addresses are taken.
    pub fn taken(&self) -> FxHashSet<&String> {
        self.mentions.values().flatten().filter(|it| !it.is_call).map(|it| &it.symbol).collect()
    }

    /// The kernels whose addresses lie in variables or become integers, where code that is not followed may find them.
    pub fn published(&self, module: &Module) -> BTreeSet<String> {
        let variables = module.outline.globals.keys().filter(|it| !it.starts_with("llvm.") && self.stub(it).is_none());
        let held = variables.flat_map(|it| &self.mentions[it]).map(|it| it.symbol.as_str());
        let casts =
            ["ptrtoint (ptr @", "ptrtoint ptr @"].into_iter().flat_map(|cast| module.text().split(cast).skip(1));
        let converted = casts.filter_map(|rest| rest.split(' ').next());
        held.chain(converted).filter_map(|it| self.stub(it)).map(|stub| self.stubs[stub].0.clone()).collect()
    }

    /// Claim: no launch can come of giving this function a kernel's address, as to a cache of the kernel's attributes.
    ///
    /// It launches nothing, and has nowhere to leave the address for others: no second pointer, no result that holds one,
    /// no variable that other code mentions, and no call out of the file that takes a pointer and returns, apart from
    /// those to the runtime and the C++ library.
    pub fn keeps_to_itself(&self, module: &Module, function: &str) -> bool {
        let mut within = FxHashSet::from_iter([function]);
        let mut pending = vec![function];
        while let Some(user) = pending.pop() {
            let mentioned = self.mentions.get(user).into_iter().flatten().map(|it| it.symbol.as_str());
            pending.extend(mentioned.filter(|it| within.insert(it)));
        }
        let is_narrow = |ty: &Type| matches!(ty.kind, Kind::Empty | Kind::Integer(..64) | Kind::Float { .. });
        let is_closed = |symbol: &&str| match (module.header(symbol), module.global(symbol)) {
            (Ok(Some(header)), _) => {
                let wide = header.parameters.iter().filter(|it| !is_narrow(&it.ty)).count();
                if *symbol == function {
                    return wide == 1 && is_narrow(&header.result);
                }
                self.mentions.contains_key(*symbol)
                    || wide == 0
                    || header.attributes.has("noreturn")
                    || RuntimeCall::of(symbol).is_some()
                    || is_of_cpp_library(symbol)
            }
            (_, Ok(Some(variable))) => {
                let users = self.mentions.iter().filter(|(_, all)| all.iter().any(|it| it.symbol == *symbol));
                let is_own = variable.attributes.has("internal") || variable.attributes.has("linkonce_odr");
                variable.attributes.has("constant")
                    || is_of_cpp_library(symbol)
                    || is_own && users.into_iter().all(|(user, _)| within.contains(user.as_str()))
            }
            _ => false,
        };
        !self.launchers.contains(function) && within.iter().all(is_closed)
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
