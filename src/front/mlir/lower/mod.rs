//! Turns one kernel into a flow graph: the walk over its operations, and what all dialects share. Start at [`translate`].

mod address;
mod captures;
mod carry;
mod control;
mod demand;
mod elements;
mod item;
mod launch;
mod launcher;
pub mod layout;
mod merge;
mod parameters;
mod places;
mod recurrence;
mod spelling;
mod tables;
mod tensor;
mod view;

use std::ops::Deref;

pub use address::Address;
pub use control::Counted;
pub use elements::{Scratch, has_few_lanes, sweep};
pub use item::{Data, Item};
pub use merge::Arm;
use rustc_hash::{FxHashMap, FxHashSet};
pub use tensor::{Sampler, Tensor, count};
pub use view::View;

use self::demand::Demand;
pub use self::launcher::{launched_by, place_of};
use self::places::Places;
use super::dialect;
use super::kernels::{Kernel, Site, is_function};
use super::syntax::{Definition, File, Name, Operation, Type, ValueId};
use crate::flow::{Builder, FenceRule, Graph};
use crate::ir::{self, Interface, Value};

/// Past this many values, the rest of a kernel is not lowered.
const MAX_VALUES: usize = 2_000_000;
/// Of regions, through calls too.
const MAX_DEPTH: usize = 100;
/// A tensor with more rules than this under it is computed, so that sampling does not recurse without end.
const MAX_TENSOR_DEPTH: usize = 96;
/// How often a kernel is lowered again after a wrong guess about a loop, before no more guesses are made.
const MAX_ATTEMPTS: usize = 4;

/// The results of an operation. `None` if it is not understood after all.
pub type Lowered = Option<Vec<Item>>;

pub struct Lowering<'a> {
    pub b: Builder,
    pub site: &'a Site<'a>,
    symbols: &'a FxHashMap<&'a str, &'a Operation>,
    items: FxHashMap<ValueId, Item>,
    places: Places<'a>,
    demand: Demand,
    /// The address of each global that has been used.
    pub globals: FxHashMap<String, Value>,
    /// The tensor maps that the kernel has written, by their address.
    pub descriptors: FxHashMap<Value, Vec<Value>>,
    /// For each call that is being inlined, where it returns.
    returns: Vec<Vec<Arm>>,
    pub nest: dialect::Nest,
    /// The loop variables that turned out not to be one tensor plus a scalar. `None` stands for all.
    irregular: Option<FxHashSet<ValueId>>,
    /// Whether the code that prepares an inline launch is being lowered.
    pub is_on_host: bool,
    /// Present for a function that launches outlined kernels.
    launcher_file: Option<&'a File>,
    depth: usize,
    steps: usize,
}

/// One execution of an operation.
pub struct Use<'o> {
    pub operation: &'o Operation,
    pub operands: Vec<Item>,
    /// They differ from the operation's own inside a `vector.mask`.
    pub results: &'o [Definition],
    pub mask: Option<Tensor>,
}

pub fn translate(file: &File, kernel: &Kernel) -> Graph {
    lower(file, kernel, false)
}

/// Of a function that runs on the host. See [`ir::HostLog`].
pub fn translate_launcher(file: &File, function: &Kernel) -> Graph {
    lower(file, function, true)
}

pub fn location(file: &File, kernel: &Kernel) -> ir::Location {
    let operation = kernel.site(file).kernel();
    Places::new(file, operation).of(operation)
}

fn lower(file: &File, kernel: &Kernel, is_launcher: bool) -> Graph {
    let site = kernel.site(file);
    let symbols = site.neighbours().filter_map(|it| Some((it.symbol()?, it))).collect();
    let mut irregular = Some(FxHashSet::default());
    let mut attempts = 1;
    loop {
        let mut places = Places::new(file, site.kernel());
        let name = kernel.name.clone();
        let symbol = kernel.symbol.clone();
        let location = places.of(site.kernel());
        let launch = launch::declared(&site);
        let mut b = Builder::new(Interface { name, symbol, location, launch, ..Interface::default() });
        *b.conventions() = launch::conventions(&site);
        if b.conventions().is_shader {
            b.set_fence_rule(FenceRule::Before(ir::Spaces::ALL));
        }
        let mut lowering = Lowering {
            b,
            site: &site,
            symbols: &symbols,
            items: FxHashMap::default(),
            places,
            demand: Demand::default(),
            globals: FxHashMap::default(),
            descriptors: FxHashMap::default(),
            returns: Vec::new(),
            nest: dialect::Nest::default(),
            irregular: irregular.clone(),
            is_on_host: false,
            launcher_file: is_launcher.then_some(file),
            depth: 0,
            steps: 0,
        };
        if lowering.kernel().is_none() {
            lowering.give_up(site.kernel());
        }
        if lowering.irregular == irregular {
            return lowering.b.finish();
        }
        attempts += 1;
        irregular = lowering.irregular.filter(|_| attempts <= MAX_ATTEMPTS);
    }
}

impl<'a> Lowering<'a> {
    fn kernel(&mut self) -> Option<()> {
        let kernel = self.site.kernel();
        self.demand.include(self.site.function()?);
        if self.launcher_file.is_some() {
            return self.launcher_body(kernel);
        }
        if is_function(kernel) {
            let arguments = self.parameters(kernel)?;
            return self.region(kernel.regions.first()?, arguments).map(drop);
        }
        self.captured_values()?;
        self.operation(kernel);
        Some(())
    }

    pub fn operation(&mut self, operation: &Operation) {
        self.steps += 1;
        if self.steps.max(self.b.value_count()) > MAX_VALUES {
            return self.b.unsupported(&format!("a kernel of more than {MAX_VALUES} operations"));
        }
        self.locate(operation);
        let first_new = self.b.value_count();
        let call = self.call_of(operation);
        self.b.spell(call.spelling());
        let results = self.in_launcher(&call).unwrap_or_else(|| self.meaning(&call));
        let results = results.filter(|results| results.len() == operation.results.len());
        let results = results.unwrap_or_else(|| self.not_understood(&call));
        for (definition, item) in operation.results.iter().zip(results) {
            let item = self.settle(definition, item);
            if let Some(value) = item.scalar().filter(|value| value.index() >= first_new) {
                self.name(value, &definition.name);
            }
            self.items.insert(definition.name.id, item);
        }
    }

    pub fn call_of<'o>(&self, operation: &'o Operation) -> Use<'o> {
        Use { operation, operands: self.items(&operation.operands), results: &operation.results, mask: None }
    }

    pub fn meaning(&mut self, call: &Use<'_>) -> Lowered {
        let lower = dialect::find(&call.name).filter(|_| !call.is_guessed);
        let results = lower?(self, call);
        if results.is_none() && !call.regions.is_empty() {
            self.give_up(call);
        }
        results
    }

    /// An operation that only makes values of values is harmless. One without results must be there for its effect.
    fn not_understood(&mut self, call: &Use<'_>) -> Vec<Item> {
        let is_harmless = !call.results.is_empty()
            && call.regions.is_empty()
            && call.successors.is_empty()
            && !call.operands.iter().any(|operand| operand.ty.may_hold_memory())
            && !dialect::may_have_effects(call);
        if !(is_harmless || self.has_programs() && dialect::is_internal(call)) {
            self.locate(call);
            self.b.unsupported(&call.name);
        }
        self.unknown_results(call)
    }

    /// For an operation that failed halfway, which may have left the builder in a block that nothing reaches.
    fn give_up(&mut self, operation: &Operation) {
        self.locate(operation);
        self.b.at_entry(|b| b.unsupported(&operation.name));
    }

    pub fn unknown_results(&mut self, call: &Use<'_>) -> Vec<Item> {
        let unknown = |result: &Definition| match &result.ty {
            Some(ty) => Item::unknown(&mut self.b, ty, &call.name),
            None => Item::opaque(Type::Opaque(call.name.clone())),
        };
        call.results.iter().map(unknown).collect()
    }

    /// Drops a tensor that is of no use, and computes one that has grown too deep.
    fn settle(&mut self, definition: &Definition, item: Item) -> Item {
        let Data::Tensor(tensor) = &item.data else { return item };
        let is_deep = tensor.depth() > MAX_TENSOR_DEPTH;
        if (is_deep || tensor.is_vague()) && !self.keeps(definition, &item.ty) {
            return Item::unknown(&mut self.b, &item.ty, &definition.name.text);
        }
        let computed = is_deep.then(|| self.gather(&item.ty, true, &definition.name.text, |s, at| s.at(tensor, at)));
        computed.flatten().unwrap_or(item)
    }

    /// Whether the elements of this value are worth following. Threads also pass integers on through their memory.
    pub fn keeps(&mut self, definition: &Definition, ty: &Type) -> bool {
        self.demand.needs(definition.name.id) || !ty.is_float() && !self.has_programs()
    }

    /// Whether this is Triton's own IR, in which a block has no threads.
    pub fn has_programs(&mut self) -> bool {
        self.b.interface().launch.programs
    }

    pub fn locate(&mut self, operation: &Operation) {
        let location = self.places.of(operation);
        self.b.locate_in_call(location);
    }

    pub fn symbol(&self, name: &str) -> Option<&'a Operation> {
        self.symbols.get(name).or_else(|| self.symbols.get(name.rsplit_once("::")?.1)).copied()
    }

    /// A value that has not been lowered is opaque, and might be memory.
    pub fn items(&self, names: &[Name]) -> Vec<Item> {
        let missing = |name: &Name| Item::opaque(Type::Opaque(name.text.clone()));
        names.iter().map(|name| self.item(name.id).cloned().unwrap_or_else(|| missing(name))).collect()
    }

    pub fn item(&self, id: ValueId) -> Option<&Item> {
        self.items.get(&id)
    }

    pub fn bind(&mut self, definitions: &[Definition], items: Vec<Item>) -> Option<()> {
        let fits = definitions.len() == items.len();
        fits.then(|| self.items.extend(definitions.iter().map(|it| it.name.id).zip(items)))
    }

    fn name(&mut self, value: Value, name: &Name) {
        if self.b.constant_of(value).is_none() && self.b.info(value).name.is_none() {
            self.b.info(value).name = name.of_source().map(Into::into);
        }
    }

    /// Records how the input read a builtin, which `value` may be a cast of.
    pub fn note_origin(&mut self, call: &Use<'_>, mut value: Value) {
        if let Some((ir::Op::Cast(..), operands)) = self.b.computation(value) {
            value = operands[0];
        }
        let origin = call.results.first().map(|result| format!("%{} = {}", result.name.text, call.name));
        self.b.info(value).origin = origin.map(Into::into);
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.b.constant(ir::Type::I64, value as u64)
    }

    /// A builtin as an `index`.
    pub fn builtin(&mut self, builtin: ir::Builtin) -> Value {
        let value = self.b.builtin(builtin);
        self.b.convert(value, ir::Sign::Unsigned, ir::Type::I64)
    }
}

impl Name {
    /// Unless the printer made it up.
    pub fn of_source(&self) -> Option<&str> {
        let stem = self.text.strip_prefix("arg").unwrap_or(&self.text);
        (!stem.starts_with(|c: char| c.is_ascii_digit())).then(|| self.text.split('#').next()).flatten()
    }
}

impl Deref for Use<'_> {
    type Target = Operation;

    fn deref(&self) -> &Operation {
        self.operation
    }
}

impl Use<'_> {
    /// The first `N` operands.
    pub fn take<const N: usize>(&self) -> Option<&[Item; N]> {
        self.operands.first_chunk()
    }

    pub fn scalar(&self, position: usize) -> Option<Value> {
        self.operands.get(position)?.scalar()
    }

    pub fn group(&self, index: usize) -> &[Item] {
        self.operands.get(self.segment(index)).unwrap_or_default()
    }

    pub fn result_type(&self) -> Option<&Type> {
        self.results.first()?.ty.as_ref()
    }

    /// What to call a buffer or an unknown value that stands for the result.
    pub fn result_name(&self) -> &str {
        self.results.first().and_then(|result| result.name.of_source()).unwrap_or(self.mnemonic())
    }
}

/// The values of items that are all scalars.
pub fn scalars(items: &[Item]) -> Option<Vec<Value>> {
    items.iter().map(Item::scalar).collect()
}

pub fn one(item: Item) -> Lowered {
    Some(vec![item])
}

pub fn nothing() -> Lowered {
    Some(Vec::new())
}
