//! What names stand for: registers, and the buffers of variables. Each is made when it is first used.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::registers::Register;
use super::syntax::{Body, Declaration, Kind, Operand, Storage};
use super::translator::Translator;
use crate::flow::{BlockId, Subject};
use crate::front::demangle;
use crate::ir::{Buffer, BufferId, ElementKind, Pointee, Space};

/// How compilers start the names of the tables that they make. The host knows no such name, and no code writes them.
const TABLE_PREFIXES: &[&str] = &["__const", "__cudart_", "$str", "_$_str", "switch_$_table"];

#[derive(Clone, Debug)]
pub enum Binding {
    Registers(SmallVec<[Register; 1]>),
    /// With the size of the elements that a subscript counts.
    Memory(BufferId, u64),
}

/// A block in braces.
#[derive(Default)]
pub struct Scope<'a> {
    pub bound: FxHashMap<&'a str, Binding>,
    pub declared: FxHashMap<&'a str, &'a Declaration>,
    /// Declarations such as `%r<8>`, by their prefix.
    pub numbered: FxHashMap<&'a str, &'a Declaration>,
    pub labels: FxHashMap<&'a str, BlockId>,
}

impl<'a> Scope<'a> {
    pub fn declare(&mut self, declaration: &'a Declaration) {
        let declarations = if declaration.count.is_some() { &mut self.numbered } else { &mut self.declared };
        declarations.insert(&declaration.name, declaration);
        self.bound.remove(declaration.name.as_str());
    }

    fn declaration(&self, name: &str) -> Option<&'a Declaration> {
        let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
        let numbered = |digits| {
            let (prefix, number) = name.split_at(name.len() - digits);
            self.numbered.get(prefix).filter(|it| number.parse().is_ok_and(|number: u32| Some(number) < it.count))
        };
        self.declared.get(name).or_else(|| (1..=digits).rev().find_map(numbered)).copied()
    }
}

/// The names that exactly one instruction sets, with no guard.
pub fn set_once(body: &Body) -> FxHashSet<&str> {
    let mut once = FxHashMap::default();
    for instruction in body.instructions() {
        for name in instruction.operands.iter().take(1).flat_map(Operand::items).filter_map(Operand::name) {
            once.entry(name).and_modify(|once| *once = false).or_insert(instruction.guard.is_none());
        }
    }
    once.into_iter().filter_map(|(name, once)| once.then_some(name)).collect()
}

impl<'a> Translator<'a, '_> {
    pub fn resolve(&mut self, name: &'a str) -> Option<Binding> {
        for depth in (0..self.frame.scopes.len()).rev() {
            let scope = &self.frame.scopes[depth];
            if let Some(binding) = scope.bound.get(name) {
                return Some(binding.clone());
            } else if let Some(declaration) = scope.declaration(name) {
                let is_set_once = declaration.lanes == 1 && self.frame.set_once.contains(name);
                let binding = self.instantiate(declaration, is_set_once);
                self.frame.scopes[depth].bound.insert(name, binding.clone());
                return Some(binding);
            }
        }
        let declaration = self.module?.variables.get(name).filter(|it| it.storage != Storage::Register)?;
        Some(self.lasting(declaration))
    }

    /// Each call of a function has its own registers, parameters and local variables.
    pub fn instantiate(&mut self, declaration: &'a Declaration, is_set_once: bool) -> Binding {
        match declaration.storage {
            Storage::Register => {
                let lanes = (0..declaration.lanes).map(|_| self.registers.add(declaration.scalar.ty(), is_set_once));
                Binding::Registers(lanes.collect())
            }
            Storage::Parameter | Storage::Memory(Space::Private) => self.allocate(declaration),
            Storage::Memory(_) => self.lasting(declaration),
        }
    }

    /// A variable of which all calls see one copy. All `extern` shared arrays are the same one.
    fn lasting(&mut self, declaration: &'a Declaration) -> Binding {
        let key = (!is_dynamic(declaration)).then(|| std::ptr::from_ref(declaration));
        if let Some(&Binding::Memory(buffer, _)) = self.variables.get(&key) {
            return Binding::Memory(buffer, declaration.element_bytes());
        }
        let binding = self.allocate(declaration);
        self.variables.insert(key, binding.clone());
        binding
    }

    fn allocate(&mut self, declaration: &Declaration) -> Binding {
        let space = match declaration.storage {
            _ if declaration.scalar.kind == Kind::Handle && declaration.storage != Storage::Parameter => Space::Image,
            Storage::Memory(space) => space,
            Storage::Register | Storage::Parameter => Space::Private,
        };
        let mut buffer = self.new_buffer(source_name(&declaration.name), space);
        buffer.align_to(declaration.alignment.map_or(declaration.element_bytes(), u64::from));
        if is_dynamic(declaration) {
            let dynamic = self.module.iter().flat_map(|it| it.variables.values()).filter(|it| is_dynamic(it));
            dynamic.clone().for_each(|it| buffer.align_to(it.alignment.unwrap_or(1).into()));
            buffer.aliases = dynamic.map(|it| source_name(&it.name)).filter(|name| *name != buffer.name).collect();
        } else if space != Space::Image {
            buffer.size = declaration.bytes();
        }
        if TABLE_PREFIXES.iter().any(|prefix| declaration.name.starts_with(prefix))
            && let Some(contents) = declaration.initial_bytes()
        {
            (buffer.space, buffer.contents) = (Space::Constant, Some(contents));
        }
        // Compilers declare every array as bytes.
        if declaration.scalar.bits > 8 && space != Space::Image {
            // Compilers write `.u32` for an `int` too.
            let kind = ElementKind::signless(declaration.scalar.kind == Kind::Float);
            buffer.element = Pointee::new(declaration.element_bytes(), kind, 1).element;
        }
        let buffer = self.builder.add_buffer(buffer);
        if declaration.name.starts_with("__local_depot") {
            self.builder
                .caveat(Subject::Buffer(buffer), "local arrays that the compiler merged are one buffer for bounds");
        }
        Binding::Memory(buffer, declaration.element_bytes())
    }

    pub fn new_buffer(&self, name: String, space: Space) -> Buffer {
        Buffer { address_bits: self.module.map_or(64, |module| module.address_bits), ..Buffer::new(name, space) }
    }

    pub fn label(&self, name: &str) -> Option<BlockId> {
        self.frame.scopes.iter().rev().find_map(|scope| scope.labels.get(name)).copied()
    }
}

fn is_dynamic(declaration: &Declaration) -> bool {
    declaration.storage == Storage::Memory(Space::Shared) && (declaration.is_extern || declaration.bytes().is_none())
}

/// A variable's name without its function and namespace. LLVM writes `_$_` for a dot.
fn source_name(symbol: &str) -> String {
    let name = demangle(symbol);
    name.rsplit("::").next().and_then(|name| name.rsplit("_$_").next()).unwrap_or(symbol).to_owned()
}
