//! The flaws that `overflow`, `lanes`, `uninit` and `deadlock` look for, and the instructions with which a proof watches for them.

use super::{Collective, Op, Scope, Sign, Value};

/// What can be wrong with a value or a mask that a thread uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flaw {
    /// It rests on a signed overflow, a division by 0 or an oversized shift.
    Undefined,
    /// It rests on a shuffle from a lane that took no part.
    Stray,
    /// It rests on shared or private memory that nothing had written.
    Unwritten,
    /// It rests on a narrow offset that the same arithmetic at the width of a pointer would not have given.
    Wrapped,
    /// A mask leaves out the lane that passes it.
    Unnamed,
    /// A mask names a lane that has not ended, and never comes.
    Unmatched,
    /// A thread waits for ever at a barrier object or a named barrier. No watch finds that: `pipeline` rules it out.
    Stuck,
}

impl Flaw {
    pub const ALL: [Self; 7] =
        [Self::Undefined, Self::Stray, Self::Unwritten, Self::Wrapped, Self::Unnamed, Self::Unmatched, Self::Stuck];

    /// That of its field in the query language.
    pub fn name(self) -> &'static str {
        ["undefined", "stray", "unwritten", "wrapped", "unnamed", "unmatched", "stuck"][self as usize]
    }

    /// Whether a value with it is garbage, which must not get into global memory either.
    pub fn is_garbage(self) -> bool {
        matches!(self, Self::Stray | Self::Unwritten)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flaws(u8);

impl Flaws {
    pub const NONE: Self = Self(0);
    pub const ARITHMETIC: Self = Self::NONE.with(Flaw::Undefined).with(Flaw::Wrapped);

    pub const fn with(self, flaw: Flaw) -> Self {
        Self(self.0 | 1 << flaw as u8)
    }

    pub fn contains(self, flaw: Flaw) -> bool {
        self.0 & 1 << flaw as u8 != 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }
}

impl FromIterator<Flaw> for Flaws {
    fn from_iter<I: IntoIterator<Item = Flaw>>(flaws: I) -> Self {
        flaws.into_iter().fold(Self::NONE, Self::with)
    }
}

/// A truth value about other values. It is never poison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    /// This operation, with a result of so many bits, is defined on the operands.
    IsDefined(Box<Op>, u32),
    /// The operand, an `i64`, is a number that so many bits hold.
    Fits(Sign, u32),
}

/// A place at which a proof must rule a flaw out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Watch {
    /// This `i1` is true.
    Holds(Value),
    /// This mask has the thread's own lane.
    Names(Value),
    /// Each lane of this mask comes here too, with the same mask, unless it ends first.
    Meets(Value),
    /// The thread of the scope with this index comes here too, and is in the mask if there is one.
    Source { scope: Scope, index: Value, lanes: Option<Value> },
    /// No watch, but a shuffle of a shadow. Its result is false unless the source is known to take part.
    Relay(Collective),
    /// No watch, but the shadow of so many bytes, an `i64`, at this pointer. It is false unless they are known to be written.
    Written { pointer: Value, bytes: Value },
}
