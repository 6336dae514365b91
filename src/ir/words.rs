//! How the model language spells things. The printer and the parser both read these tables.

use super::*;

/// Every later stage recurses over the tree.
pub const MAX_NESTING: usize = 1000;

/// Names that need backticks to be anything else.
pub const RESERVED: &[&str] = &[
    "assert",
    "assume",
    "barrier",
    "break",
    "continue",
    "each",
    "else",
    "false",
    "fence",
    "for",
    "if",
    "kernel",
    "lane",
    "let",
    "loop",
    "null",
    "return",
    "true",
    "var",
    "warp",
    "warp_size",
    "while",
];

const SIGNED: Sign = Sign::Signed;

/// What an infix operator does, with its sign left as `Signed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOp),
    Compare(Comparison),
    /// `&&` and `||`, by the value of the left side that decides the result.
    Logical(bool),
}

/// Each with its precedence: the highest binds tightest.
pub const INFIX: &[(&str, Infix, u8)] = &[
    ("||", Infix::Logical(true), 1),
    ("&&", Infix::Logical(false), 2),
    ("==", Infix::Compare(Comparison::Equal), 3),
    ("!=", Infix::Compare(Comparison::NotEqual), 3),
    ("<", Infix::Compare(Comparison::Less(SIGNED)), 3),
    ("<=", Infix::Compare(Comparison::LessEqual(SIGNED)), 3),
    (">", Infix::Compare(Comparison::Greater(SIGNED)), 3),
    (">=", Infix::Compare(Comparison::GreaterEqual(SIGNED)), 3),
    ("|", Infix::Binary(BinaryOp::Or), 4),
    ("^", Infix::Binary(BinaryOp::Xor), 5),
    ("&", Infix::Binary(BinaryOp::And), 6),
    ("<<", Infix::Binary(BinaryOp::ShiftLeft), 7),
    (">>", Infix::Binary(BinaryOp::ShiftRight(SIGNED)), 7),
    ("+", Infix::Binary(BinaryOp::Add), 8),
    ("-", Infix::Binary(BinaryOp::Sub), 8),
    ("*", Infix::Binary(BinaryOp::Mul), 9),
    ("/", Infix::Binary(BinaryOp::Div(SIGNED)), 9),
    ("%", Infix::Binary(BinaryOp::Rem(SIGNED)), 9),
];

pub const BINARY: &[(&str, BinaryOp)] = &[
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Sub),
    ("mul", BinaryOp::Mul),
    ("mulhi", BinaryOp::MulHigh(SIGNED)),
    ("div", BinaryOp::Div(SIGNED)),
    ("rem", BinaryOp::Rem(SIGNED)),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
    ("shl", BinaryOp::ShiftLeft),
    ("shr", BinaryOp::ShiftRight(SIGNED)),
    ("min", BinaryOp::Min(SIGNED)),
    ("max", BinaryOp::Max(SIGNED)),
];

/// The operations that are written as functions of their operands and have nothing more to say.
pub const FUNCTIONS: &[(&str, Op)] = &[
    ("popcount", Op::Unary(UnaryOp::CountOnes)),
    ("clz", Op::Unary(UnaryOp::LeadingZeros)),
    ("ctz", Op::Unary(UnaryOp::TrailingZeros)),
    ("bitreverse", Op::Unary(UnaryOp::ReverseBits)),
    ("in_block", Op::InBlock),
    ("freeze", Op::Freeze),
    ("poison_unless", Op::PoisonUnless),
    ("any", Op::Any),
    ("unset", Op::Unset),
    ("token", Op::Token),
];

/// All but the comparisons, which are `fcmp` and a predicate.
pub const FLOAT: &[(&str, FloatOp)] = &[
    ("fadd", FloatOp::Add),
    ("fsub", FloatOp::Sub),
    ("fmul", FloatOp::Mul),
    ("fdiv", FloatOp::Div),
    ("frem", FloatOp::Rem),
    ("fma", FloatOp::MulAdd),
    ("fmin", FloatOp::Min),
    ("fmax", FloatOp::Max),
    ("pow", FloatOp::Pow),
    ("fneg", FloatOp::Negate),
    ("fabs", FloatOp::Abs),
    ("sqrt", FloatOp::Sqrt),
    ("floor", FloatOp::Floor),
    ("ceil", FloatOp::Ceil),
    ("trunc", FloatOp::Trunc),
    ("round", FloatOp::Round),
    ("round_even", FloatOp::RoundEven),
    ("exp", FloatOp::Exp),
    ("exp2", FloatOp::Exp2),
    ("log", FloatOp::Log),
    ("log2", FloatOp::Log2),
    ("sin", FloatOp::Sin),
    ("cos", FloatOp::Cos),
    ("tanh", FloatOp::Tanh),
    ("fresize", FloatOp::Resize),
    ("sitofp", FloatOp::FromInteger(SIGNED)),
    ("uitofp", FloatOp::FromInteger(Sign::Unsigned)),
    ("fptosi", FloatOp::ToInteger(SIGNED)),
    ("fptoui", FloatOp::ToInteger(Sign::Unsigned)),
];

pub const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge", "true"];

/// The updates that are neither a binary nor a float operation.
pub const UPDATES: &[(&str, Update)] = &[
    ("exchange", Update::Exchange),
    ("cas", Update::CompareExchange),
    ("inc", Update::Increment),
    ("dec", Update::Decrement),
    ("other", Update::Other),
];

pub const ORDERINGS: &[(&str, Ordering)] = &[
    ("relaxed", Ordering::Relaxed),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcquireRelease),
];

pub const MADE_BY: &[(&str, Scope)] = &[
    ("by_warp", Scope::Warp),
    ("by_block", Scope::Block),
    ("by_cluster", Scope::Cluster),
    ("by_device", Scope::Device),
];

pub const PARTS: &[(&str, Part)] = &[("arrive", Part::Arrive), ("wait", Part::Wait)];

pub fn word_for<T: PartialEq>(table: &[(&'static str, T)], meaning: &T) -> Option<&'static str> {
    table.iter().find(|(_, known)| known == meaning).map(|(word, _)| *word)
}

pub fn meaning_of<T: Clone>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == word).map(|(_, meaning)| meaning.clone())
}

pub fn builtins() -> impl Iterator<Item = Builtin> {
    let by_axis = [Builtin::ThreadId, Builtin::BlockId, Builtin::BlockSize, Builtin::GridSize, Builtin::ClusterSize];
    let by_axis = by_axis.into_iter().flat_map(|builtin| Axis::ALL.map(builtin));
    by_axis.chain([Builtin::Lane, Builtin::Warp, Builtin::WarpSize, Builtin::Threads, Builtin::Dimensions])
}

impl Infix {
    /// The same operation with another sign, if it has one.
    pub fn with_sign(self, sign: Sign) -> Self {
        use Comparison::*;
        match self {
            Self::Binary(op) => Self::Binary(with_sign(op, sign)),
            Self::Compare(Less(_)) => Self::Compare(Less(sign)),
            Self::Compare(LessEqual(_)) => Self::Compare(LessEqual(sign)),
            Self::Compare(Greater(_)) => Self::Compare(Greater(sign)),
            Self::Compare(GreaterEqual(_)) => Self::Compare(GreaterEqual(sign)),
            signless => signless,
        }
    }
}

/// The same operation with another sign, if it has one.
pub fn with_sign(op: BinaryOp, sign: Sign) -> BinaryOp {
    match op {
        BinaryOp::MulHigh(_) => BinaryOp::MulHigh(sign),
        BinaryOp::Div(_) => BinaryOp::Div(sign),
        BinaryOp::Rem(_) => BinaryOp::Rem(sign),
        BinaryOp::ShiftRight(_) => BinaryOp::ShiftRight(sign),
        BinaryOp::Min(_) => BinaryOp::Min(sign),
        BinaryOp::Max(_) => BinaryOp::Max(sign),
        signless => signless,
    }
}

pub fn type_name(ty: Type) -> String {
    match ty {
        Type::Int(bits) => format!("i{bits}"),
        Type::Pointer => "ptr".into(),
    }
}

/// The type of `buffer[index]`, if its elements are scalars.
pub fn element_type(buffer: &Buffer) -> Option<Type> {
    (buffer.element_bytes() <= 8).then(|| Type::Int(buffer.element_bytes() as u32 * 8))
}

/// The alignment of a buffer whose declaration has no `align`. The host may pass a pointer into a wider element.
pub fn default_alignment(buffer: &Buffer, is_parameter: bool) -> u64 {
    let most = if is_parameter && buffer.space != Space::Shared { 4 } else { 16 };
    (1 << buffer.element_bytes().trailing_zeros()).min(most)
}

/// The first queue has no word.
pub const QUEUES: &[(&str, super::Queue)] =
    &[("bulk", super::Queue::Bulk), ("matrix", super::Queue::Matrix), ("tensor", super::Queue::Tensor)];
