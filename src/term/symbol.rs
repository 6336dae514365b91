//! Variables and uninterpreted functions. A role says what a symbol stands for, and so what it varies with.

use super::{Interval, Kind, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub role: Role,
    /// Tells the symbols of one role apart.
    pub id: u64,
    /// Which thread's copy it is. Summaries speak of copy 0.
    pub instance: u8,
    pub range: Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    BlockSize,
    GridSize,
    ClusterSize,
    Parameter,
    /// The size of a buffer for which none is given.
    Extent,
    /// Where a buffer lies, in units of its alignment.
    Base,
    /// What moves an address into the shared memory of the block whose rank is the operand.
    Remote,
    BlockId,
    ThreadId,
    /// The iteration of a loop, or the index of an `each`.
    Counter,
    /// Some value for which the formula holds, chosen anew for each thread.
    Choice,
    /// Stands for a loop variable while its recurrence is worked out.
    Carried,
    /// The formula holds for all its values, so the most telling one may be put in.
    Probe,
    /// The contents of memory at the offset that is the first operand.
    Load,
    Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roles(u16);

impl Roles {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);
    /// Each thread of a question has its own copy of these.
    pub const PER_THREAD: Self = Self::of(&[Role::BlockId, Role::ThreadId, Role::Counter, Role::Choice]);

    pub const fn of(roles: &[Role]) -> Self {
        match roles {
            [] => Self::NONE,
            [first, rest @ ..] => Self((1 << *first as u16) | Self::of(rest).0),
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl From<Role> for Roles {
    fn from(role: Role) -> Self {
        Self(1 << role as u16)
    }
}

impl std::ops::BitOr for Roles {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Symbol {
    pub fn new(role: Role, id: u64, range: Interval) -> Self {
        Self { role, id, instance: 0, range }
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}{}_{}", self.role, self.id, self.instance)
    }
}

impl Term {
    pub fn variable(role: Role, id: u64, range: Interval) -> Term {
        Term::apply(Symbol::new(role, id, range), &[])
    }

    pub fn apply(symbol: Symbol, operands: &[Term]) -> Term {
        symbol.range.single().map_or_else(|| Term::node(Kind::Symbol(symbol), operands.iter().cloned()), Term::from)
    }

    pub fn symbol(&self) -> Option<Symbol> {
        if let Kind::Symbol(symbol) = self.kind() { Some(symbol) } else { None }
    }

    pub fn role(&self) -> Option<Role> {
        self.symbol().map(|symbol| symbol.role)
    }
}
