//! Pure operations on integers and pointers.

use std::sync::Arc;

use super::{BufferId, FloatOp, ParameterId, Probe};

const NEVER_SET: &str = "a register that was never set";

/// Integers have 1 to 64 bits and no sign. A float is the integer that holds its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int(u32),
    /// A buffer and a byte offset. It takes 8 bytes in memory.
    Pointer,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Pointer => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Bits above the type's width are 0. As a pointer, an address in no buffer, such as null.
    Constant(u64),
    /// A scalar parameter. A pointer parameter is read with [`Op::Buffer`].
    Parameter(ParameterId),
    /// An `i32`.
    Builtin(Builtin),
    /// A pointer to the buffer's first byte.
    Buffer(BufferId),
    /// The buffer's size in bytes as an `i64`: any size, where none is declared.
    SizeOf(BufferId),
    /// Both operands have the result's type. Division by 0 and oversized shifts count as poison in a
    /// proof, and as unknown in a run.
    Binary(BinaryOp, Flags),
    /// Two integers of one width, or two pointers.
    Compare(Comparison),
    Unary(UnaryOp),
    /// To the result's width. `nuw` on an extension says that the operand is not negative.
    Cast(Cast, Flags),
    /// `condition, if_true, if_false`. Poison in the side not chosen is dropped.
    Select,
    /// `pointer, bytes`, where `bytes` is an `i64`.
    Offset,
    /// `pointer, rank`: the same place in the shared memory of another block of the cluster.
    InBlock,
    /// Pointer to `i64`. The integer remembers its buffer through sums, masks, casts and memory.
    ToInteger,
    /// `i64` to pointer.
    ToPointer,
    /// The operand, or any value if that is poison.
    Freeze,
    /// `value, condition`: the value, but poison unless the condition holds.
    PoisonUnless,
    Float(FloatOp),
    /// A function of its operands alone, which is not modelled. No witness may rest on its result.
    Opaque(Arc<str>),
    /// Not modelled, and new in each thread and execution. No witness may rest on it.
    Unknown(Arc<str>),
    /// Every value really is possible, anew in each thread and execution, so a witness may pick one.
    Any,
    /// What a variable holds before anything is put there. It is any value too, but `uninit` counts its use as a fault.
    Unset,
    /// Names an asynchronous copy: never 0, new in each execution, equal across the threads that share it.
    Token,
    /// Only in the copy of a model that a summary instruments.
    Probe(Probe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.name() == name)
    }
}

/// The free variables of a kernel, whichever register, intrinsic or builtin they came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Builtin {
    ThreadId(Axis),
    BlockId(Axis),
    BlockSize(Axis),
    /// In blocks.
    GridSize(Axis),
    /// In blocks. It divides the grid's size.
    ClusterSize(Axis),
    /// The flat thread id, `x + X*(y + Y*z)`, modulo the warp's size.
    Lane,
    /// The flat thread id divided by the warp's size.
    Warp,
    WarpSize,
    /// In a block. Like the next, it does not count as a read of any one axis.
    Threads,
    /// The number of axes up to the last along which the launch has more than one thread, and at least 1.
    Dimensions,
}

impl std::fmt::Display for Builtin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::ThreadId(axis) => write!(f, "tid.{}", axis.name()),
            Self::BlockId(axis) => write!(f, "bid.{}", axis.name()),
            Self::BlockSize(axis) => write!(f, "block.{}", axis.name()),
            Self::GridSize(axis) => write!(f, "grid.{}", axis.name()),
            Self::ClusterSize(axis) => write!(f, "cluster.{}", axis.name()),
            Self::Lane => f.write_str("lane"),
            Self::Warp => f.write_str("warp"),
            Self::WarpSize => f.write_str("warp_size"),
            Self::Threads => f.write_str("block.threads"),
            Self::Dimensions => f.write_str("grid.dimensions"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product.
    MulHigh(Sign),
    /// Truncates toward 0.
    Div(Sign),
    Rem(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    Min(Sign),
    Max(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less(Sign),
    LessEqual(Sign),
    Greater(Sign),
    GreaterEqual(Sign),
}

/// The result has the operand's type. Counting the zeros of 0 gives the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Extend(Sign),
    Truncate,
}

/// Promises about an operation. A broken one gives poison, which is harmless until it is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// No signed wrap.
    pub nsw: bool,
    /// No unsigned wrap.
    pub nuw: bool,
    /// A division or right shift drops nothing; the operands of an `or` share no bit.
    pub exact: bool,
}

impl Flags {
    pub const NONE: Self = Self { nsw: false, nuw: false, exact: false };
    /// For products of ids and sizes, since a dimension has fewer than 2^31 threads.
    pub const NO_WRAP: Self = Self { nsw: true, nuw: true, exact: false };
}

impl Op {
    /// What a register holds that was never set. Front ends keep more than the input's own values in those, so no
    /// witness may pick a value for it.
    pub fn never_set() -> Self {
        Self::Unknown(NEVER_SET.into())
    }

    pub fn is_unwritten(&self) -> bool {
        matches!(self, Self::Unknown(name) if &**name == NEVER_SET) || *self == Self::Unset
    }

    /// Whether it has no operands, and one value throughout a thread.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parameter(_) | Self::Builtin(_) | Self::Buffer(_) | Self::SizeOf(_))
    }
}

impl Comparison {
    /// True exactly where this one is false.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less(sign) => Self::GreaterEqual(sign),
            Self::LessEqual(sign) => Self::Greater(sign),
            Self::Greater(sign) => Self::LessEqual(sign),
            Self::GreaterEqual(sign) => Self::Less(sign),
        }
    }
}

/// Which operands pass their provenance on to the result: the buffer from whose address they were computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProvenanceFlow {
    /// The result is a plain number, whatever the operands are.
    Lost,
    FromFirst,
    /// From the operand that has some, as in `p + i` or `p & ~15`.
    FromEither,
    /// From the operand that a select chooses.
    FromChosen,
}

impl Op {
    pub fn provenance_flow(&self) -> ProvenanceFlow {
        match self {
            Self::Select => ProvenanceFlow::FromChosen,
            Self::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _) | Self::Offset => ProvenanceFlow::FromEither,
            Self::Binary(BinaryOp::Sub, _)
            | Self::InBlock
            | Self::Cast(..)
            | Self::ToInteger
            | Self::ToPointer
            | Self::Freeze
            | Self::PoisonUnless => ProvenanceFlow::FromFirst,
            _ => ProvenanceFlow::Lost,
        }
    }
}
