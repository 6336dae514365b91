//! Indexes a module's instructions once, so that each kernel costs only what it reaches.

use std::sync::Arc;

use rspirv::grammar::ExtendedInstruction;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{AddressingModel, BuiltIn, Decoration, ExecutionModel, Op, SourceLanguage};

use super::binary::cut_short;
use super::grammar;
use super::instruction::{Id, Instruction, Listing, Place, Words, unpack_string};
use super::reflection::{self, Reflection};
use super::usage::Usage;
use crate::ir::Location;
use crate::text::ReadError;

type FxIndexMap<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;

/// An id, or one member of a struct type.
pub type Subject = (Id, Option<u32>);

#[derive(Default)]
pub struct Module {
    file: Arc<str>,
    pub kernels: Vec<Kernel>,
    pub functions: FxHashMap<Id, Function>,
    /// Types, constants and variables.
    pub globals: FxIndexMap<Id, Instruction>,
    /// The variables and specialization constants, in order.
    pub inputs: Vec<Id>,
    pub has_32_bit_pointers: bool,
    /// Its integer types say whether they are signed, which those of OpenCL do not.
    pub has_signs: bool,
    pub is_wgsl: bool,
    pub is_hlsl: bool,
    /// The constant that overrides every kernel's block size.
    pub workgroup_size: Option<Id>,
    pub reflection: Reflection,
    pub usage: Usage,
    modes: FxHashMap<Id, Vec<Words>>,
    strings: FxHashMap<Id, Arc<str>>,
    names: FxHashMap<Subject, String>,
    /// What assembly text calls its ids.
    spellings: FxHashMap<Id, String>,
    decorations: FxHashMap<Subject, Vec<Words>>,
    groups: FxHashMap<Subject, Vec<Id>>,
}

pub struct Kernel {
    pub function: Id,
    pub symbol: String,
    pub is_shader: bool,
}

pub struct Function {
    pub header: Instruction,
    pub parameters: Vec<Instruction>,
    /// An imported function has none.
    pub entry: Option<Id>,
    /// By label, without the instructions that only describe the code.
    pub blocks: FxHashMap<Id, Vec<Instruction>>,
    /// By the header of a structured loop, the block that follows it.
    pub merges: FxHashMap<Id, Id>,
}

impl Module {
    pub fn index(file: &str, listing: Listing) -> Result<Self, ReadError> {
        let named = listing.names.iter().filter(|(_, name)| !name.starts_with(|c: char| c.is_ascii_digit()));
        let names = named.map(|(&id, name)| ((id, None), name.clone())).collect();
        let mut module =
            Self { file: file.into(), names, spellings: listing.names, is_wgsl: listing.is_wgsl, ..Self::default() };
        let mut instructions = listing.instructions.into_iter();
        let mut source = None;
        let mut has_memory_model = false;
        while let Some(instruction) = instructions.next() {
            has_memory_model |= instruction.is(Op::MemoryModel);
            if instruction.is(Op::Function) {
                module.read_function(instruction, source.take(), &mut instructions)?;
            } else if !module.read_description(&instruction, &mut source) {
                module.read_global(instruction);
            }
        }
        let callees = module.code().filter(|it| it.is(Op::FunctionCall)).map(|call| call.word(0));
        let kernels = module.kernels.iter().map(|kernel| kernel.function);
        if callees.chain(kernels).any(|id| !module.functions.contains_key(&id)) {
            return Err(cut_short(file, "without defining a function that it names"));
        }
        if module.kernels.is_empty() && !has_memory_model {
            return Err(cut_short(file, "before any kernel"));
        }
        module.find_inputs();
        module.usage = Usage::of(&module);
        Ok(module)
    }

    fn read_global(&mut self, instruction: Instruction) {
        let first = instruction.word(0);
        let subject = (instruction.word(0), None);
        let member = (first, Some(instruction.word(1)));
        let mut name = |subject, words| self.names.insert(subject, unpack_string(words));
        match instruction.op {
            Ok(Op::Name) => drop(name(subject, instruction.rest(1))),
            Ok(Op::MemberName) => drop(name(member, instruction.rest(2))),
            Ok(Op::String | Op::ExtInstImport) => {
                self.strings.insert(instruction.result, unpack_string(&instruction.operands).into());
            }
            Ok(Op::Source) => self.is_hlsl |= first == SourceLanguage::HLSL as u32,
            Ok(Op::MemoryModel) => {
                self.has_32_bit_pointers = first == AddressingModel::Physical32 as u32;
                self.has_signs = instruction.word(1) != spirv::MemoryModel::OpenCL as u32;
            }
            Ok(Op::EntryPoint) => {
                let is_shader = first == ExecutionModel::GLCompute as u32;
                if is_shader || first == ExecutionModel::Kernel as u32 {
                    let function = instruction.word(1);
                    let symbol = unpack_string(instruction.rest(2));
                    self.kernels.push(Kernel { function, symbol, is_shader });
                }
            }
            Ok(Op::ExecutionMode | Op::ExecutionModeId) => {
                self.modes.entry(first).or_default().push(instruction.rest(1).into());
            }
            Ok(Op::Decorate | Op::DecorateId) => {
                self.decorations.entry(subject).or_default().push(instruction.rest(1).into());
            }
            Ok(Op::MemberDecorate | Op::MemberDecorateIdEXT) => {
                self.decorations.entry(member).or_default().push(instruction.rest(2).into())
            }
            Ok(Op::GroupDecorate) => {
                instruction.rest(1).iter().for_each(|&id| self.groups.entry((id, None)).or_default().push(first));
            }
            Ok(Op::GroupMemberDecorate) => {
                for &[id, member] in instruction.rest(1).as_chunks().0 {
                    self.groups.entry((id, Some(member))).or_default().push(first);
                }
            }
            _ if instruction.result != 0 => drop(self.globals.insert(instruction.result, instruction)),
            _ => {}
        }
    }

    /// Only now are all decorations known.
    fn find_inputs(&mut self) {
        for (&id, global) in &self.globals {
            if global.is(Op::Variable) || global.is(Op::UntypedVariableKHR) || self.has(id, Decoration::SpecId) {
                self.inputs.push(id);
            } else if self.number(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                self.workgroup_size = Some(id);
            }
        }
    }

    /// A source line holds until the next one, even past the end of its block: a near line is better than none.
    fn read_function(
        &mut self,
        mut header: Instruction,
        mut source: Option<Place>,
        rest: &mut impl Iterator<Item = Instruction>,
    ) -> Result<(), ReadError> {
        header.place = source.unwrap_or(header.place);
        let mut function = Function {
            header,
            parameters: Vec::new(),
            entry: None,
            blocks: FxHashMap::default(),
            merges: FxHashMap::default(),
        };
        let mut label = None;
        for mut instruction in rest {
            match (&instruction.op, label) {
                (Ok(Op::FunctionEnd), _) => {
                    self.functions.insert(function.header.result, function);
                    return Ok(());
                }
                (Ok(Op::Function), _) => return Err(self.error(&instruction, "starts a function inside another")),
                (Ok(Op::FunctionParameter), None) => function.parameters.push(instruction),
                (Ok(Op::Label), _) => {
                    if function.blocks.insert(instruction.result, Vec::new()).is_some() {
                        return Err(self.error(&instruction, "defines a label for the second time"));
                    }
                    label = Some(instruction.result);
                    function.entry = function.entry.or(label);
                }
                (Ok(Op::LoopMerge), Some(label)) => drop(function.merges.insert(label, instruction.word(0))),
                _ if self.read_description(&instruction, &mut source) => {
                    let start = &mut function.header.place;
                    *start = source.filter(|_| start.file == 0).unwrap_or(*start);
                }
                (_, Some(label)) => {
                    instruction.place = source.unwrap_or(instruction.place);
                    function.blocks.entry(label).or_default().push(instruction);
                }
                (_, None) => return Err(self.error(&instruction, "is in no block")),
            }
        }
        Err(cut_short(&self.file, "inside a function"))
    }

    fn error(&self, instruction: &Instruction, fault: &str) -> ReadError {
        let place = format!("{}:{}", self.file, instruction.place.line);
        ReadError::new(&place, format!("the SPIR-V instruction {} {fault}", instruction.name()))
    }

    /// Takes in an instruction that does nothing when it runs. False if it is another.
    fn read_description(&mut self, instruction: &Instruction, source: &mut Option<Place>) -> bool {
        let word = |index| instruction.word(index);
        let mut locate = |file, line, column| {
            if line != 0 {
                *source = Some(Place { file, line, column });
            }
        };
        match instruction.op {
            Ok(Op::Line) => locate(word(0), word(1), word(2)),
            Ok(Op::Nop | Op::NoLine | Op::SelectionMerge | Op::LoopMerge | Op::LoopControlINTEL) => {}
            Ok(Op::LifetimeStart | Op::LifetimeStop) => {}
            Ok(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) if grammar::is_descriptive(self.string(word(0))) => {
                let first_operand = |id| self.globals.get(&id).map_or(0, |it: &Instruction| it.word(2));
                let number = |id| self.integer(id).unwrap_or(0);
                match self.extended(instruction).map_or("", |it| it.opname) {
                    "DebugLine" => locate(first_operand(word(2)), number(word(3)), number(word(5))),
                    "DebugDeclare" | "DebugValue" => {
                        let name = self.string(first_operand(word(2))).to_owned();
                        self.names.entry((word(3), None)).or_insert(name);
                    }
                    "DebugSource" | "DebugLocalVariable" | "Kernel" | "ArgumentInfo" => {
                        self.globals.insert(instruction.result, instruction.clone());
                    }
                    name => {
                        let fact = reflection::read(self, name, instruction.rest(2));
                        self.reflection.extend(fact);
                    }
                }
            }
            _ => return false,
        }
        true
    }
}

/// Look-ups.
impl Module {
    /// In no particular order.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.values().flat_map(|function| function.blocks.values().flatten())
    }

    pub fn location(&self, place: Place) -> Location {
        let file = self.strings.get(&place.file).unwrap_or(&self.file);
        Location::new(Arc::clone(file), place.line, place.column)
    }

    pub fn string(&self, id: Id) -> &str {
        self.strings.get(&id).map_or("", |text| text)
    }

    pub fn name(&self, id: Id) -> Option<&str> {
        self.name_of((id, None))
    }

    pub fn name_of(&self, subject: Subject) -> Option<&str> {
        self.names.get(&subject).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// As in the assembly text, or else as a disassembler numbers it.
    pub fn spelt(&self, id: Id) -> String {
        self.spellings.get(&id).map_or_else(|| format!("%{id}"), |name| format!("%{name}"))
    }

    /// The value of an `OpConstant` of one word.
    pub fn integer(&self, id: Id) -> Option<u32> {
        self.globals.get(&id).filter(|it| it.is(Op::Constant)).map(|it| it.word(0))
    }

    pub fn extended(&self, instruction: &Instruction) -> Option<&'static ExtendedInstruction<'static>> {
        grammar::set_named(self.string(instruction.word(0)))?.lookup_opcode(instruction.word(1))
    }

    /// The operands of an execution mode.
    pub fn mode(&self, kernel: &Kernel, mode: spirv::ExecutionMode) -> Option<&[u32]> {
        self.modes.get(&kernel.function)?.iter().find_map(|words| words.strip_prefix(&[mode as u32]))
    }

    /// The operands of each decoration of this kind.
    pub fn decorations(&self, subject: Subject, kind: Decoration) -> impl Iterator<Item = &[u32]> {
        let groups = self.groups.get(&subject).into_iter().flatten().map(|&group| (group, None));
        let all = std::iter::once(subject).chain(groups).filter_map(|it| self.decorations.get(&it)).flatten();
        all.filter_map(move |words| words.strip_prefix(&[kind as u32]))
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decorations((id, None), kind).next().is_some()
    }

    /// A resource's descriptor set, and its place in that.
    pub fn binding(&self, variable: Id) -> Option<(u32, u32)> {
        let number = |kind| self.number(variable, kind);
        Some((number(Decoration::DescriptorSet).unwrap_or(0), number(Decoration::Binding)?))
    }

    /// Whether no code uses the resource, and another has its binding. So it is with those of a file's other stages.
    pub fn is_displaced(&self, variable: Id) -> bool {
        let is_used = |id: Id| self.code().any(|it| it.operands.contains(&id));
        let shares = |other: &Id| *other != variable && self.binding(*other) == self.binding(variable);
        self.binding(variable).is_some()
            && self.inputs.iter().any(|other| shares(other) && is_used(*other))
            && !is_used(variable)
    }

    pub fn number(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.number_of((id, None), kind)
    }

    pub fn number_of(&self, subject: Subject, kind: Decoration) -> Option<u32> {
        self.decorations(subject, kind).find_map(|operands| operands.first().copied())
    }

    /// The name under which the linker knows a function or a variable, and whether it is imported.
    pub fn linkage(&self, id: Id) -> Option<(String, bool)> {
        let operands = self.decorations((id, None), Decoration::LinkageAttributes).next()?;
        Some((unpack_string(operands), operands.last() == Some(&(spirv::LinkageType::Import as u32))))
    }
}
