//! Makes the flow graph of one kernel. Start at [`kernel`].
//!
//! Types, constants and variables are translated at their first use, into the graph's entry block. An instruction that
//! needs more than its operands' scalars is handled here; all others are rows of [`crate::intrinsics::opencl`].

mod composites;
mod constants;
mod control;
mod datum;
mod fields;
mod launch;
mod layout;
mod memory;
mod operations;
mod parameters;
mod pointers;
mod resources;
mod types;
mod variables;

use std::rc::Rc;

use datum::Datum;
use rustc_hash::{FxHashMap, FxHashSet};
use types::Ty;

use super::instruction::{Id, Instruction};
use super::module::{Function, Kernel, Module};
use crate::flow::{Builder, FenceRule, Graph};
use crate::front::demangle;
use crate::intrinsics::opencl::Geometry;
use crate::ir::{BufferId, Interface, Spaces, Value};

/// How deeply types and constants may rest on each other. Malformed ones can form a cycle.
const MAX_NESTING: usize = 200;

/// What was not understood. It becomes an `Unsupported` instruction.
#[derive(Clone, Debug)]
struct Gap(Rc<str>);

impl<T: Into<Rc<str>>> From<T> for Gap {
    fn from(what: T) -> Self {
        Self(what.into())
    }
}

type Result<T> = std::result::Result<T, Gap>;

struct Translator<'m> {
    module: &'m Module,
    kernel: &'m Kernel,
    geometry: Geometry,
    types: FxHashMap<Id, Result<Rc<Ty>>>,
    globals: FxHashMap<Id, Result<Datum>>,
    nesting: usize,
    /// Of the function that is being inlined.
    locals: FxHashMap<Id, Datum>,
    /// By `SpecId`, which several constants may share.
    specializations: FxHashMap<u32, Value>,
    /// The buffers that several variables may name.
    storage: FxHashMap<resources::Storage, BufferId>,
    /// The type and the parameters of each uniform block.
    blocks: FxHashMap<BufferId, (Id, fields::Known)>,
    /// The address of each variable that is a constant table.
    tables: FxHashMap<Id, Value>,
    /// These two count towards limits on the work that one kernel takes.
    fields_seen: usize,
    table_bytes: u64,
    /// The integer parameters that are used as device addresses, by name.
    addresses: FxHashSet<String>,
}

pub fn kernel(module: &Module, kernel: &Kernel) -> Graph {
    // Only the code shows which integer parameters are addresses, and by then they have been declared.
    let (graph, addresses) = translate(module, kernel, FxHashSet::default());
    if addresses.is_empty() { graph } else { translate(module, kernel, addresses).0 }
}

fn translate(module: &Module, kernel: &Kernel, addresses: FxHashSet<String>) -> (Graph, FxHashSet<String>) {
    let function = module.functions[&kernel.function].unwrapped(module);
    let name = demangle(&kernel.symbol);
    let symbol = kernel.symbol.clone();
    let location = module.location(function.header.place);
    let mut builder = Builder::new(Interface { name, symbol, location, ..Interface::default() });
    let b = &mut builder;
    // GLSL writes `memoryBarrierBuffer(); barrier();`, with nothing after it.
    b.set_fence_rule(if kernel.is_shader { FenceRule::Before(Spaces::ALL) } else { FenceRule::BothSides });
    b.conventions().is_shader = kernel.is_shader;
    let mut translator = Translator {
        module,
        kernel,
        geometry: Geometry::default(),
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        nesting: 0,
        locals: FxHashMap::default(),
        specializations: FxHashMap::default(),
        storage: FxHashMap::default(),
        blocks: FxHashMap::default(),
        tables: FxHashMap::default(),
        fields_seen: 0,
        table_bytes: 0,
        addresses,
    };
    let translated = b.at_entry(|b| translator.prepare(b, function)).and_then(|it| translator.inline(b, function, it));
    if let Err(gap) = translated {
        b.unsupported(&gap.0);
    }
    (builder.finish(), translator.addresses)
}

impl Translator<'_> {
    /// Declares the kernel's interface, and gives the arguments of its function.
    fn prepare(&mut self, b: &mut Builder, function: &Function) -> Result<Vec<Datum>> {
        self.declare_launch(b)?;
        let arguments = self.declare_parameters(b, function)?;
        // Flags may name a resource that the code never uses. With several kernels, only use tells whose it is.
        if self.kernel.is_shader && self.module.kernels.len() == 1 {
            let module = self.module;
            module
                .inputs
                .iter()
                .filter(|&&input| !module.is_displaced(input))
                .for_each(|&input| drop(self.value(b, input)));
        }
        Ok(arguments)
    }

    fn value(&mut self, b: &mut Builder, id: Id) -> Result<Datum> {
        if let Some(datum) = self.locals.get(&id) {
            return Ok(datum.clone());
        }
        self.memoized(b, id, |this| &mut this.globals, Self::global)
    }

    fn scalar(&mut self, b: &mut Builder, id: Id) -> Result<Value> {
        self.value(b, id)?.scalar()
    }

    fn ty(&mut self, b: &mut Builder, id: Id) -> Result<Rc<Ty>> {
        self.memoized(b, id, |this| &mut this.types, Self::declare_type)
    }

    fn memoized<T: Clone>(
        &mut self,
        b: &mut Builder,
        id: Id,
        table: fn(&mut Self) -> &mut FxHashMap<Id, Result<T>>,
        translate: fn(&mut Self, &mut Builder, &Instruction) -> Result<T>,
    ) -> Result<T> {
        if let Some(known) = table(self).get(&id) {
            return known.clone();
        }
        let definition = self.module.globals.get(&id).ok_or("an id that no known instruction defines")?;
        if self.nesting == MAX_NESTING {
            return Err("a type or constant that is nested too deeply".into());
        }
        self.nesting += 1;
        let translated = b.at_entry(|b| translate(self, b, definition));
        self.nesting -= 1;
        table(self).insert(id, translated.clone());
        translated
    }
}
