//! What the parser makes of a module's items. Names have no sigil and no quotes.

use rustc_hash::FxHashMap;

use super::types::Type;
use crate::ir::{BinaryOp, Comparison, Flags, FloatOp, Ordering, Sign, Update};

/// A function's first line.
#[derive(Debug)]
pub struct Header {
    pub name: String,
    pub offset: usize,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    /// With its calling convention, its attachments, and the contents of its attribute groups.
    pub attributes: Attributes,
}

#[derive(Debug)]
pub struct Parameter {
    /// Unnamed ones are numbered.
    pub name: String,
    pub ty: Type,
    /// What a typed pointer points to.
    pub pointee: Option<Type>,
    pub attributes: Attributes,
}

/// Keywords, attributes and metadata attachments.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// Each with what follows it in brackets or after `=`.
    pub words: Vec<(String, String)>,
    pub attachments: Vec<(String, Metadata)>,
    /// The type in `byval` or `byref`.
    pub pointee: Option<Type>,
}

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.words.iter().find(|(word, _)| word == name).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn alignment(&self) -> Option<u64> {
        self.get("align")?.parse().ok().filter(|bytes: &u64| bytes.is_power_of_two())
    }

    pub fn attachment(&self, name: &str) -> Option<&Metadata> {
        self.attachments.iter().find(|(key, _)| key == name).map(|(_, metadata)| metadata)
    }
}

#[derive(Debug)]
pub struct Global {
    pub ty: Type,
    pub space: u32,
    pub attributes: Attributes,
    /// For an alias, what it stands for.
    pub initial: Option<Operand>,
}

#[derive(Debug, Default)]
pub struct Body {
    /// The entry comes first. Each ends in its one terminator.
    pub blocks: Vec<Block>,
    pub labels: FxHashMap<String, usize>,
    /// Each local that holds a source variable or its address, with that variable's metadata.
    pub variables: Vec<(String, Metadata)>,
}

#[derive(Debug)]
pub struct Block {
    pub label: String,
    pub instructions: Vec<Instruction>,
    /// Of each variable that is bound here: how many instructions come before, and its index in [`Body::variables`].
    pub bindings: Vec<(usize, usize)>,
}

#[derive(Debug)]
pub struct Instruction {
    pub offset: usize,
    pub result: Option<String>,
    pub operation: Operation,
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub ty: Type,
    pub value: Expression,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Local(String),
    Global(String),
    /// An integer, or the bits of a float. Wider types extend its sign.
    Bits(i128),
    Zero,
    Undefined,
    /// Poison, or a constant that is not modelled.
    Unknown,
    Bytes(Vec<u8>),
    Aggregate(Vec<Operand>),
    Splat(Box<Operand>),
    Computed(Box<Computation>),
    Metadata(Box<Metadata>),
}

/// What may be a constant expression as well as an instruction.
#[derive(Clone, Debug)]
pub enum Computation {
    Binary(BinaryOp, Flags, [Operand; 2]),
    Compare(Comparison, [Operand; 2]),
    Float(FloatOp, Vec<Operand>),
    Cast(Conversion, Flags, Operand, Type),
    Select([Operand; 3]),
    Freeze(Operand),
    ElementPointer { pointee: Type, base: Operand, indices: Vec<Operand> },
    ExtractElement([Operand; 2]),
    InsertElement([Operand; 3]),
    Shuffle([Operand; 3]),
    ExtractValue(Operand, Vec<u64>),
    InsertValue([Operand; 2], Vec<u64>),
}

#[derive(Clone, Copy, Debug)]
pub enum Conversion {
    /// Between integers and pointers of any width.
    Resize(Sign),
    Float(FloatOp),
    /// The same bits, or the same pointer in another address space.
    Bits,
}

#[derive(Debug)]
pub enum Operation {
    Compute(Computation),
    Allocate(Type, Option<Operand>),
    Load(Type, Operand, Option<Atomic>),
    /// `value, pointer`.
    Store([Operand; 2], Option<Atomic>),
    /// The pointer, then the operands of the update.
    Update(Update, Vec<Operand>, Atomic),
    Fence(Atomic),
    Call(Call),
    /// With the labels at which it goes on after a return, and after an exception.
    Invoke(Call, [String; 2]),
    /// Each value with the label of its predecessor.
    Phi(Type, Vec<(Operand, String)>),
    Jump(String),
    /// A conditional branch is a switch with one case.
    Switch {
        on: Operand,
        cases: Vec<(Operand, String)>,
        default: String,
    },
    Return(Option<Operand>),
    Unreachable,
    Unsupported {
        opcode: String,
        is_terminator: bool,
    },
}

impl Operation {
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Self::Jump(_)
                | Self::Invoke(..)
                | Self::Switch { .. }
                | Self::Return(_)
                | Self::Unreachable
                | Self::Unsupported { is_terminator: true, .. }
        )
    }

    pub fn successors(&self) -> Vec<&str> {
        match self {
            Self::Jump(label) => vec![label],
            Self::Invoke(_, [normal, unwind]) => vec![normal, unwind],
            Self::Switch { cases, default, .. } => cases.iter().map(|case| &*case.1).chain([&**default]).collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Atomic {
    /// The name in `syncscope`, or empty.
    pub scope: String,
    pub ordering: Ordering,
}

#[derive(Debug)]
pub struct Call {
    pub result: Type,
    pub callee: Callee,
    pub arguments: Vec<Operand>,
    /// For each argument, its `align`.
    pub alignments: Vec<Option<u64>>,
}

#[derive(Debug)]
pub enum Callee {
    Pointer(Operand),
    Assembly { template: String, constraints: String },
}

#[derive(Clone, Debug)]
pub enum Metadata {
    Reference(u32),
    Node(Node),
    /// A string, or a bare number or keyword.
    Text(String),
    Value(Operand),
}

impl Metadata {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn integer(&self) -> Option<u64> {
        match self {
            Self::Text(text) => text.parse().ok(),
            Self::Value(Operand { value: Expression::Bits(bits), .. }) => Some(*bits as u64),
            _ => None,
        }
    }
}

/// `!DIFile(filename: "a.cu")`, or a tuple, whose kind and keys are empty.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: String,
    pub fields: Vec<(String, Metadata)>,
}

impl Node {
    pub fn field(&self, key: &str) -> Option<&Metadata> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.field(key)?.text()
    }

    pub fn integer(&self, key: &str) -> Option<u64> {
        self.field(key)?.integer()
    }

    pub fn item(&self, index: usize) -> Option<&Metadata> {
        self.fields.get(index).map(|(_, value)| value)
    }

    pub fn items(&self) -> impl Iterator<Item = &Metadata> {
        self.fields.iter().map(|(_, value)| value)
    }
}

impl Operand {
    /// The global that it is, under any casts.
    pub fn symbol(&self) -> Option<&str> {
        match &self.value {
            Expression::Global(name) => Some(name),
            Expression::Computed(inner) => match &**inner {
                Computation::Cast(Conversion::Bits, _, operand, _) => operand.symbol(),
                _ => None,
            },
            _ => None,
        }
    }
}
