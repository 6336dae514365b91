//! Terms over the mathematical integers, kept in polynomial normal form as they are built.
//!
//! There is one sort: a truth value is a term that is 0 or 1. Machine arithmetic appears as explicit
//! `Mod` and `Wrap` atoms. A term is known by a 128-bit fingerprint of its structure, so comparing two
//! costs nothing, their order is the same in every run, and threads share them freely.

mod bits;
mod division;
mod fuel;
mod interval;
mod logic;
mod polynomial;
mod symbol;
mod traverse;

use std::sync::Arc;

pub use bits::BitOp;
pub use fuel::Fuel;
pub use interval::Interval;
use smallvec::SmallVec;
pub use symbol::{Role, Roles, Symbol};
pub use traverse::{Rewriter, TermMap, TermSet, visit_all};

#[derive(Clone)]
pub struct Term(Arc<Node>);

type Operands = SmallVec<[Term; 3]>;
type Scales = SmallVec<[i128; 2]>;

struct Node {
    kind: Kind,
    operands: Operands,
    /// Of a sum: one coefficient per operand.
    scales: Scales,
    fingerprint: u128,
    range: Interval,
    roles: Roles,
    depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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
}

/// Knows only the ranges of the symbols.
pub struct Anywhere;

impl Bounds for Anywhere {
    fn range(&self, term: &Term) -> Interval {
        term.range()
    }
}

impl Term {
    pub fn kind(&self) -> Kind {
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
            (Kind::Sum(constant), _) => Term::sum(constant, operands.iter().zip(self.0.scales.iter().copied())),
            (Kind::Product, _) => operands.iter().fold(Term::from(1), |product, factor| &product * factor),
            (Kind::Symbol(symbol), _) => Term::apply(symbol, operands),
            (Kind::Div, [a, b]) => a.div_within(b, bounds),
            (Kind::Mod, [a, b]) => a.modulo_within(b, bounds),
            (Kind::Wrap(bits), [a]) => a.wrap_within(bits, bounds),
            (Kind::Pow2, [a]) => a.pow2(),
            (Kind::Bits(op), [a, b]) => a.bitwise_within(op, b, bounds),
            (Kind::Min, [a, b]) => a.min_within(b, bounds),
            (Kind::If, [condition, a, b]) => condition.select(a, b),
            (Kind::NonNegative, [a]) => a.non_negative_within(bounds),
            (Kind::Zero, [a]) => a.zero_within(bounds),
            (Kind::Not, [a]) => !a,
            _ => Term::all(operands.iter().cloned()),
        }
    }

    fn node(kind: Kind, operands: impl IntoIterator<Item = Term>) -> Term {
        Self::scaled_node(kind, operands.into_iter().collect(), Scales::new())
    }

    fn scaled_node(kind: Kind, operands: Operands, scales: Scales) -> Term {
        Fuel::burn(1);
        let own_roles = if let Kind::Symbol(symbol) = kind { symbol.role.into() } else { Roles::NONE };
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

fn range_of_node(kind: Kind, operands: &[Term], scales: &[i128], range_of: impl Fn(&Term) -> Interval) -> Interval {
    let range = |index: usize| range_of(&operands[index]);
    match kind {
        Kind::Sum(constant) => (scales.iter().enumerate())
            .fold(Interval::point(constant), |sum, (index, &scale)| sum + range(index) * Interval::point(scale)),
        Kind::Product => (0..operands.len()).fold(Interval::point(1), |product, index| product * range(index)),
        Kind::Symbol(symbol) => symbol.range,
        Kind::Div => range(0).divided_by(range(1)),
        Kind::Mod => range(0).modulo(range(1)),
        Kind::Wrap(bits) => Interval::signed(bits),
        Kind::Pow2 => Interval::new(1 << range(0).low.clamp(0, 64), 1 << range(0).high.clamp(0, 64)),
        Kind::Bits(op) => op.range(range(0), range(1)),
        Kind::Min => Interval::new(range(0).low.min(range(1).low), range(0).high.min(range(1).high)),
        Kind::If => range(1).hull(range(2)),
        Kind::NonNegative | Kind::Zero | Kind::Not | Kind::All => Interval::new(0, 1),
    }
}

fn fingerprint(kind: Kind, operands: &[Term], scales: &[i128]) -> u128 {
    let mut bytes = SmallVec::<[u8; 256]>::new();
    let mut push = |word: i128| bytes.extend_from_slice(&word.to_le_bytes());
    match kind {
        Kind::Sum(constant) => [0, constant].into_iter().for_each(&mut push),
        Kind::Symbol(Symbol { role, id, instance, range }) => {
            let name = (i128::from(id) << 32) | (i128::from(instance) << 16) | ((role as i128) << 8);
            [name | 1, range.low, range.high].into_iter().for_each(&mut push);
        }
        Kind::Wrap(bits) => push((i128::from(bits) << 8) | 2),
        Kind::Bits(op) => push(((op as i128) << 8) | 3),
        Kind::Product => push(4),
        Kind::Div => push(5),
        Kind::Mod => push(6),
        Kind::Pow2 => push(7),
        Kind::Min => push(8),
        Kind::If => push(9),
        Kind::NonNegative => push(10),
        Kind::Zero => push(11),
        Kind::Not => push(12),
        Kind::All => push(13),
    }
    operands.iter().map(|operand| operand.0.fingerprint as i128).chain(scales.iter().copied()).for_each(push);
    xxhash_rust::xxh3::xxh3_128(&bytes)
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

impl std::hash::Hash for Term {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.fingerprint as u64);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use itertools::Itertools;
        let operands = |separator| self.operands().iter().format(separator);
        match self.kind() {
            Kind::Sum(constant) if self.operands().is_empty() => write!(f, "{constant}"),
            Kind::Sum(constant) => {
                let parts = self.parts().format_with(" + ", |(part, scale), f| f(&format_args!("{scale}*{part:?}")));
                write!(f, "({parts} + {constant})")
            }
            Kind::Product => write!(f, "{:?}", operands("*")),
            Kind::Symbol(symbol) if self.operands().is_empty() => write!(f, "{symbol}"),
            Kind::Symbol(symbol) => write!(f, "{symbol}({:?})", operands(", ")),
            kind => write!(f, "{kind:?}({:?})", operands(", ")),
        }
    }
}
