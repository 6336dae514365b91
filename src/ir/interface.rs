//! What a kernel looks like from outside: its parameters, its buffers and the launches that it declares.

use super::{Location, Sign, index_type};

index_type! {
    /// An index into [`Interface::parameters`].
    ParameterId
}

index_type! {
    /// An index into [`Interface::buffers`].
    BufferId
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// As in the source: demangled, with template arguments and without parameters.
    pub name: String,
    /// As in the input.
    pub symbol: String,
    pub location: Location,
    pub parameters: Vec<Parameter>,
    pub buffers: Vec<Buffer>,
    pub launch: DeclaredLaunch,
    /// What the front end took for granted, in words. A report prints them with the other assumptions.
    pub assumptions: Vec<String>,
    /// Where machine code finds its inputs, if the input says. Only listings read it.
    pub registers: Vec<InputRegister>,
}

/// One input that the hardware or a caller hands to a function.
#[derive(Clone, Debug, PartialEq)]
pub struct InputRegister {
    /// The kernel, or a function that it calls.
    pub function: String,
    /// As in the input: `workItemIDX`.
    pub name: String,
    /// `$vgpr0 & 0x3ff`, or `the stack at 8`.
    pub holder: String,
    /// What the model makes of it.
    pub meaning: &'static str,
}

impl Interface {
    pub fn take_for_granted(&mut self, assumption: &str) {
        if !self.assumptions.iter().any(|known| known == assumption) {
            self.assumptions.push(assumption.to_owned());
        }
    }

    pub fn parameter(&self, id: ParameterId) -> &Parameter {
        &self.parameters[id.index()]
    }

    pub fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.index()]
    }

    pub fn parameter_ids(&self) -> impl Iterator<Item = ParameterId> + use<> {
        (0..self.parameters.len()).map(ParameterId::new)
    }

    pub fn buffer_ids(&self) -> impl Iterator<Item = BufferId> + use<> {
        (0..self.buffers.len()).map(BufferId::new)
    }

    /// Whether the buffer may overlap another where pointer parameters may alias.
    pub fn may_overlap(&self, id: BufferId) -> bool {
        let buffer = self.buffer(id);
        // The host can take the address of a variable and pass it.
        matches!(buffer.space, Space::Global | Space::Constant) && !buffer.restrict && buffer.contents.is_none()
    }

    /// The parameter that points at the buffer, if the host may pass null for it.
    pub fn nullable_parameter(&self, id: BufferId) -> Option<ParameterId> {
        let parameter = self.parameter_ids().find(|it| self.parameter(*it).kind == ParameterKind::Buffer(id))?;
        matches!(self.buffer(id).space, Space::Global | Space::Constant).then_some(parameter)
    }

    /// Whether the host passes the buffer as a pointer.
    pub fn is_parameter(&self, buffer: BufferId) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind == ParameterKind::Buffer(buffer))
    }
}

/// A value that the host chooses for the whole launch. Each field of a by-value struct is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The source name (`n`, `dims.width`), or else the position.
    pub name: String,
    /// The name by position (`arg2`, `arg1.0`). Values that the user does not pass have none.
    pub position: Option<String>,
    pub kind: ParameterKind,
    /// The source declares it so. Only `overflow` reads it that way.
    pub is_unsigned: bool,
}

impl Parameter {
    /// After a tensor map's name, it names the bytes that one copy through the map moves. No identifier ends so.
    pub const BOX: &str = ".box-bytes";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Integer(u32),
    Float(u32),
    Buffer(BufferId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    Global,
    /// One copy per block.
    Shared,
    /// No thread writes it.
    Constant,
    /// One copy per thread.
    Private,
    Image,
}

impl Space {
    pub const ALL: [Self; 5] = [Self::Global, Self::Shared, Self::Constant, Self::Private, Self::Image];

    pub fn name(self) -> &'static str {
        ["global", "shared", "constant", "private", "image"][self as usize]
    }
}

/// One object in memory. Names that share storage, such as all `extern` shared arrays, are one buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: String,
    /// The other names of the same storage.
    pub aliases: Vec<String>,
    pub space: Space,
    /// In bytes, where it is a known constant.
    pub size: Option<u64>,
    /// What an index counts. Lowering infers it from the accesses where the input does not say.
    pub element: Option<Element>,
    /// Of an array of arrays, the length of each dimension but the first. Only queries read it.
    pub rows: Vec<u64>,
    /// The element was inferred, so it says nothing about the buffer's address.
    pub is_guessed: bool,
    /// The narrowest scalar that is loaded or stored. Replay fills memory with these.
    pub scalar: Option<Element>,
    /// Its address is a multiple of this power of two, by what the input declares.
    pub alignment: u64,
    /// Only for a true constant, which not even the host can replace.
    pub contents: Option<Vec<u8>>,
    /// Shared memory that holds zeros when a block starts.
    pub zeroed: bool,
    /// It overlaps no other parameter, even if parameters may alias.
    pub restrict: bool,
    /// Offsets wrap at this width: 32 or 64.
    pub address_bits: u32,
}

impl Buffer {
    /// A larger alignment is taken as this one.
    pub const MAX_ALIGNMENT: u64 = 4096;

    pub fn new(name: impl Into<String>, space: Space) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            rows: Vec::new(),
            space,
            size: None,
            element: None,
            is_guessed: false,
            scalar: None,
            alignment: 1,
            contents: None,
            zeroed: false,
            restrict: false,
            address_bits: 64,
        }
    }

    /// Whether it holds nothing that anyone has put there when a block or a thread starts.
    pub fn starts_unwritten(&self) -> bool {
        matches!(self.space, Space::Shared | Space::Private) && !self.zeroed && self.contents.is_none()
    }

    pub fn element_bytes(&self) -> u64 {
        self.element.map_or(1, |element| element.bytes.max(1))
    }

    /// Adds the fact that its address is a multiple of `bytes`.
    pub fn align_to(&mut self, bytes: u64) {
        if bytes > 0 {
            self.alignment = self.alignment.max(1 << bytes.trailing_zeros()).min(Self::MAX_ALIGNMENT);
        }
    }

    pub fn holding(mut self, pointee: Option<Pointee>) -> Self {
        if let Some(pointee) = pointee {
            self.element = pointee.element;
            self.align_to(pointee.alignment);
        }
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub bytes: u64,
    pub kind: ElementKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementKind {
    /// It is signed where the input does not say.
    Integer(Sign),
    /// One, or a vector of them.
    Float,
    /// A struct, or a vector of integers.
    Composite,
}

impl Element {
    pub fn is_float(self) -> bool {
        self.kind == ElementKind::Float
    }
}

impl ElementKind {
    pub const SIGNED: Self = Self::Integer(Sign::Signed);
    pub const UNSIGNED: Self = Self::Integer(Sign::Unsigned);

    /// Of a number whose type has no sign.
    pub fn signless(is_float: bool) -> Self {
        if is_float { Self::Float } else { Self::SIGNED }
    }
}

/// What a declared type says about the memory that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointee {
    pub element: Option<Element>,
    pub alignment: u64,
}

impl Pointee {
    pub fn new(bytes: u64, kind: ElementKind, alignment: u64) -> Self {
        // No number is wider than 64 bits.
        let kind = if bytes > 8 && kind != ElementKind::Float { ElementKind::Composite } else { kind };
        Self { element: (bytes > 0).then_some(Element { bytes, kind }), alignment }
    }
}

/// What the input says about the launch.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredLaunch {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    pub cluster: Option<[u32; 3]>,
    /// Limits on the threads of a block, over all its dimensions.
    pub min_threads: Option<u32>,
    pub max_threads: Option<u32>,
    pub warp_size: u32,
    /// A block is one program with no threads, and the elements of one `each` store can race.
    pub programs: bool,
    /// It runs on NVIDIA's devices, which limit a launch's sizes and schedule the lanes of a warp apart.
    pub nvidia: bool,
}

impl Default for DeclaredLaunch {
    fn default() -> Self {
        Self {
            block: None,
            grid: None,
            cluster: None,
            min_threads: None,
            max_threads: None,
            warp_size: 32,
            programs: false,
            nvidia: false,
        }
    }
}
