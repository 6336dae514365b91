//! What is different in a function that launches outlined kernels. See [`HostLog`].
//!
//! Claim: each launch that a run of the function makes is stored to a log by some run of the graph. For an operation
//! that can lead to a launch is lowered, or the graph is `Unsupported` there, and any other may yield anything.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::captures::RECOMPUTED;
use super::places::Places;
use super::{Address, Item, Lowered, Lowering, Use, View, nothing, scalars};
use crate::flow::Builder;
use crate::front::host::scoped_name;
use crate::front::label::Label;
use crate::front::mlir::kernels::is_function;
use crate::front::mlir::syntax::{File, Operation, Type};
use crate::ir::{self, HostLog, Sign, Value};

// The groups of a launch's operands.
const SIZES: std::ops::Range<usize> = 1..7;
const SHARED_BYTES: usize = 10;
const ARGUMENTS: usize = 11;

const ALLOCATIONS: &str = "memref.alloc memref.alloca gpu.alloc";

/// The name under which a kernel's launches are logged. Many modules have kernels of one name.
pub fn place_of(file: &File, kernel: &Operation) -> String {
    scoped_name(kernel.symbol().unwrap_or_default(), &Places::new(file, kernel).of(kernel))
}

/// Everything in the operation's part of the file that has this name, in a module of that name if it has one.
fn named<'f>(file: &'f File, near: &Operation, name: &str) -> Vec<&'f Operation> {
    let (module, own) = name.rsplit_once("::").map_or((None, name), |(path, own)| (path.rsplit("::").next(), own));
    let mut found = Vec::new();
    for top in file.part_at(near.offset) {
        found.extend(Some(top).filter(|it| it.symbol() == Some(name)));
        top.walk(&mut |outer| {
            let is_in_scope = module.is_none_or(|module| outer.symbol() == Some(module));
            found.extend(outer.children().filter(|it| is_in_scope && it.symbol() == Some(own)));
        });
    }
    found
}

/// The kernels that an operation launches, itself or through the functions that it calls.
pub fn launched_by<'f>(file: &'f File, operation: &'f Operation) -> Vec<&'f Operation> {
    let mut kernels = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![operation];
    while let Some(next) = pending.pop() {
        next.walk(&mut |inner| {
            let launched = inner.word("kernel").filter(|_| inner.is("gpu.launch_func"));
            kernels.extend(launched.into_iter().flat_map(|name| named(file, inner, name)));
            let callees = inner.word("callee").into_iter().flat_map(|name| named(file, inner, name));
            pending.extend(callees.filter(|it| is_function(it) && seen.insert(it.offset)));
        });
    }
    kernels
}

impl Lowering<'_> {
    pub(super) fn launcher_body(&mut self, function: &Operation) -> Option<()> {
        let arguments = function.entry(0)?.arguments.iter().enumerate().map(|(position, argument)| {
            Some(self.input(&Label::argument(position, argument.name.of_source()).name, argument.ty.as_ref()?))
        });
        let arguments = arguments.collect::<Option<_>>()?;
        self.region(function.regions.first()?, arguments).map(drop)
    }

    /// `None` for an operation that means on the host what it does in a kernel.
    pub(super) fn in_launcher(&mut self, call: &Use<'_>) -> Option<Lowered> {
        let file = self.launcher_file?;
        let mut launches = !launched_by(file, call.operation).is_empty();
        call.walk(&mut |inner| launches |= inner.is("gpu.launch_func"));
        Some(match &*call.name {
            "gpu.launch_func" => self.launch_outlined(file, call),
            "cf.assert" => call.scalar(0).and_then(|holds| {
                self.b.go_on_if(holds);
                nothing()
            }),
            _ if call.is_among(ALLOCATIONS) => self.allocate_on_host(call),
            "memref.get_global" => self.global_on_host(call),
            _ if launches || call.is("scf.if") => return None,
            _ if call.is_among(RECOMPUTED) => self.meaning(call).or_else(|| Some(self.unknown_results(call))),
            "memref.load" | "func.call"
                if call.word("callee").and_then(|it| self.symbol(it)).is_none_or(|it| !is_function(it)) =>
            {
                // A memref that comes from there may be any that the host has.
                let results = call.result_types().filter(|all| !all.iter().any(Type::may_hold_memory));
                let inputs = results.map(|all| all.iter().map(|ty| self.input(call.result_name(), ty)).collect());
                inputs.or_else(|| Some(self.unknown_results(call)))
            }
            _ => Some(self.unknown_results(call)),
        })
    }

    fn input(&mut self, name: &str, ty: &Type) -> Item {
        let item = match ty.memref() {
            Some(memref) => {
                let start = Address::new(&[self.b.fresh_pointer(name)]);
                let dynamic = |b: &mut Builder, field| Some(b.host_input(&format!("{name}.{field}"), ir::Type::I64));
                View::described(&mut self.b, start, memref, dynamic).and_then(|view| view.item(&self.b, ty))
            }
            None => ty.scalar().map(|scalar| Item::new(ty.clone(), self.b.host_input(name, scalar))),
        };
        item.unwrap_or_else(|| Item::unknown(&mut self.b, ty, name))
    }

    /// It logs no size, since a kernel's memref has its own.
    fn allocate_on_host(&mut self, call: &Use<'_>) -> Lowered {
        let start = self.b.fresh_pointer(call.result_name());
        self.view_from(start, call)
    }

    fn global_on_host(&mut self, call: &Use<'_>) -> Lowered {
        let name = call.word("name")?;
        let known = self.globals.get(name).copied();
        let start = known.unwrap_or_else(|| self.b.at_entry(|b| b.host_input(name, ir::Type::Pointer)));
        self.globals.insert(name.to_owned(), start);
        self.b.go_on_unless_null(start);
        self.view_from(start, call)
    }

    fn view_from(&mut self, start: Value, call: &Use<'_>) -> Lowered {
        let ty = call.result_type()?;
        let mut dynamic = call.operands.iter().filter_map(Item::scalar);
        let view = View::described(&mut self.b, Address::new(&[start]), ty.memref()?, |_, _| dynamic.next())?;
        let mut results = self.unknown_results(call);
        results[0] = view.item(&self.b, ty)?;
        Some(results)
    }

    fn launch_outlined(&mut self, file: &File, call: &Use<'_>) -> Lowered {
        let kernel =
            named(file, call, call.word("kernel")?).into_iter().exactly_one().ok().filter(|_| !call.is_guessed)?;
        let sizes = scalars(&SIZES.flat_map(|group| call.group(group)).cloned().collect_vec())?;
        let bytes = call.group(SHARED_BYTES).first().map_or_else(|| Some(self.index(0)), Item::scalar)?;
        let words = sizes.into_iter().chain([bytes]).map(|it| self.b.convert(it, Sign::Signed, ir::Type::I64));
        let configuration = words.collect_vec().try_into().ok()?;
        let arguments: Vec<_> = call.group(ARGUMENTS).iter().map(|it| self.passed(it)).collect::<Option<_>>()?;
        let after = self.b.block();
        self.b.skip_refused_launch(&configuration, after);
        self.b.log_launch(HostLog::Launches(&place_of(file, kernel)), &configuration, arguments.concat());
        self.b.jump(after);
        self.b.switch_to(after);
        Some(self.unknown_results(call))
    }

    /// One value for each parameter that [`Lowering::parameter`] makes of it.
    fn passed(&mut self, item: &Item) -> Option<Vec<Value>> {
        let Some(memref) = item.ty.memref() else { return item.scalars(&mut self.b) };
        let View { base, offset, sizes, strides, .. } = View::of(&mut self.b, item)?;
        let layout = memref.layout.iter().flat_map(|it| std::iter::once(&it.offset).chain(&it.strides));
        let fields = memref.shape.iter().chain(layout).zip(sizes.into_iter().chain([offset]).chain(strides));
        Some(base.scalars.into_iter().chain(fields.filter(|(stated, _)| stated.is_none()).map(|it| it.1)).collect())
    }
}
