//! Terms over the mathematical integers, kept in polynomial normal form as they are built.
//!
//! There is one sort: a truth value is a term that is 0 or 1. Machine arithmetic appears as explicit
//! `Mod` and `Wrap` atoms. A term is known by a 128-bit fingerprint of its structure, so comparing two
//! costs nothing, their order is the same in every run, and threads share them freely.
//!
//! Every constructor gives a term with the value that its name says, for all values of the symbols within their
//! ranges. One that takes [`Bounds`] does so for those values of which the bounds are true.

mod bits;
mod circuit;
mod division;
mod interval;
mod logic;
mod multiplier;
mod polynomial;
mod remainders;
mod symbol;
mod traverse;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use bits::BitOp;
pub use circuit::Circuit;
pub use interval::Interval;
pub use multiplier::{Multiplier, margins};
use smallvec::SmallVec;
pub use symbol::{Instance, Quantity, Role, Roles, Serial, Symbol, SymbolName};
pub use traverse::{Substitution, TermMap, TermSet, visit_all};

use crate::budget::spend;

#[derive(Clone)]
pub struct Term(Arc<Node>);

type Operands = SmallVec<[Term; 3]>;
type Scales = SmallVec<[i128; 2]>;

struct Node {
    kind: TermKind,
    operands: Operands,
    /// Of a sum: one coefficient per operand.
    scales: Scales,
    fingerprint: u128,
    range: Interval,
    roles: Roles,
    depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// This constant plus a multiple of each operand.
    Sum(i128),
    Product,
    /// A variable, or an uninterpreted function of the operands.
    Symbol(Symbol),
    /// Rounds down. A divisor below 1 counts as 1, here and in `Mod`.
    Div,
    Mod,
    /// The signed integer of this many bits that is congruent to the operand.
    Wrap(u32),
    /// The exponent is clamped to `0..=64`.
    Pow2,
    /// In two's complement.
    Bits(BitOp),
    Min,
    If,
    NonNegative,
    Zero,
    Not,
    All,
}

/// What is known of the values of terms. The more it knows, the more the constructors simplify.
pub trait Bounds {
    fn range(&self, term: &Term) -> Interval;

    fn is_non_negative(&self, term: &Term) -> bool {
        self.range(term).low >= 0
    }

    /// Beyond what its form shows.
    fn is_power_of_two(&self, _: &Term) -> bool {
        false
    }
}

/// Knows only the ranges of the symbols.
pub struct Anywhere;

impl Bounds for Anywhere {
    fn range(&self, term: &Term) -> Interval {
        term.range()
    }
}

impl Term {
    pub fn kind(&self) -> TermKind {
        self.0.kind
    }

    pub fn operands(&self) -> &[Term] {
        &self.0.operands
    }

    pub fn range(&self) -> Interval {
        self.0.range
    }

    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Whether a symbol with one of these roles occurs in it.
    pub fn mentions(&self, roles: impl Into<Roles>) -> bool {
        self.0.roles.meets(roles.into())
    }

    /// Its range, given that of each operand.
    pub fn range_from(&self, range_of: impl Fn(&Term) -> Interval) -> Interval {
        range_of_node(self.kind(), self.operands(), &self.0.scales, range_of)
    }

    /// The same operation on other operands, simplified.
    pub fn rebuild(&self, operands: &[Term], bounds: &dyn Bounds) -> Term {
        match (self.kind(), operands) {
            (TermKind::Sum(constant), _) => Term::sum(constant, operands.iter().zip(self.0.scales.iter().copied())),
            (TermKind::Product, _) => operands.iter().fold(Term::from(1), |product, factor| &product * factor),
            (TermKind::Symbol(symbol), _) => Term::apply(symbol, operands),
            (TermKind::Div, [a, b]) => a.div_within(b, bounds),
            (TermKind::Mod, [a, b]) => a.modulo_within(b, bounds),
            (TermKind::Wrap(bits), [a]) => a.wrap_within(bits, bounds),
            (TermKind::Pow2, [a]) => a.pow2(),
            (TermKind::Bits(op), [a, b]) => a.bitwise_within(op, b, bounds),
            (TermKind::Min, [a, b]) => a.min_within(b, bounds),
            (TermKind::If, [condition, a, b]) => condition.select(a, b),
            (TermKind::NonNegative, [a]) => a.non_negative_within(bounds),
            (TermKind::Zero, [a]) => a.zero_within(bounds),
            (TermKind::Not, [a]) => !a,
            _ => Term::all(operands.iter().cloned()),
        }
    }

    fn node(kind: TermKind, operands: impl IntoIterator<Item = Term>) -> Term {
        Self::scaled_node(kind, operands.into_iter().collect(), Scales::new())
    }

    fn scaled_node(kind: TermKind, operands: Operands, scales: Scales) -> Term {
        spend(1);
        Self::unmetered_node(kind, operands, scales)
    }

    fn unmetered_node(kind: TermKind, operands: Operands, scales: Scales) -> Term {
        let own_roles = if let TermKind::Symbol(symbol) = kind { symbol.name.role().into() } else { Roles::NONE };
        Term(Arc::new(Node {
            fingerprint: fingerprint(kind, &operands, &scales),
            range: range_of_node(kind, &operands, &scales, Term::range),
            roles: operands.iter().fold(own_roles, |roles, operand| roles | operand.0.roles),
            depth: operands.iter().map(|operand| operand.0.depth + 1).max().unwrap_or(0),
            kind,
            operands,
            scales,
        }))
    }
}

fn range_of_node(kind: TermKind, operands: &[Term], scales: &[i128], range_of: impl Fn(&Term) -> Interval) -> Interval {
    let range = |index: usize| range_of(&operands[index]);
    match kind {
        TermKind::Sum(constant) => (scales.iter().enumerate())
            .fold(Interval::point(constant), |sum, (index, &scale)| sum + range(index) * Interval::point(scale)),
        TermKind::Product => (0..operands.len()).fold(Interval::point(1), |product, index| product * range(index)),
        TermKind::Symbol(symbol) => symbol.range,
        TermKind::Div => range(0).divided_by(range(1)),
        TermKind::Mod => range(0).modulo(range(1)),
        TermKind::Wrap(bits) => Interval::signed(bits),
        TermKind::Pow2 => Interval::new(1 << range(0).low.clamp(0, 64), 1 << range(0).high.clamp(0, 64)),
        TermKind::Bits(op) => op.range(range(0), range(1)),
        TermKind::Min => Interval::new(range(0).low.min(range(1).low), range(0).high.min(range(1).high)),
        TermKind::If => range(1).hull(range(2)),
        TermKind::NonNegative | TermKind::Zero | TermKind::Not | TermKind::All => Interval::new(0, 1),
    }
}

/// The XXH3 hash of the node's fields, with each operand standing as its own fingerprint.
fn fingerprint(kind: TermKind, operands: &[Term], scales: &[i128]) -> u128 {
    let mut bytes = Serialised { bytes: [0; _], length: 0 };
    kind.hash(&mut bytes);
    operands.iter().for_each(|operand| bytes.write_u128(operand.0.fingerprint));
    scales.iter().for_each(|scale| bytes.write_i128(*scale));
    bytes.digest()
}

/// Collects what `Hash` writes, since XXH3 is several times faster on one short slice than on a stream. Once it is full,
/// it starts again from the digest of what it held.
struct Serialised {
    bytes: [u8; 240],
    length: usize,
}

impl Serialised {
    fn digest(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(&self.bytes[..self.length])
    }
}

impl Hasher for Serialised {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if self.length + bytes.len() > self.bytes.len() {
            let digest = self.digest().to_le_bytes();
            self.bytes[..digest.len()].copy_from_slice(&digest);
            self.length = digest.len();
        }
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.digest() as u64
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Term {}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.fingerprint.cmp(&other.0.fingerprint)
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.fingerprint as u64);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use itertools::Itertools;
        let operands = |separator| self.operands().iter().format(separator);
        match self.kind() {
            TermKind::Sum(constant) if self.operands().is_empty() => write!(f, "{constant}"),
            TermKind::Sum(constant) => {
                let parts =
                    self.monomials().format_with(" + ", |(part, scale), f| f(&format_args!("{scale}*{part:?}")));
                write!(f, "({parts} + {constant})")
            }
            TermKind::Product => write!(f, "{:?}", operands("*")),
            TermKind::Symbol(symbol) if self.operands().is_empty() => write!(f, "{symbol}"),
            TermKind::Symbol(symbol) => write!(f, "{symbol}({:?})", operands(", ")),
            kind => write!(f, "{kind:?}({:?})", operands(", ")),
        }
    }
}
