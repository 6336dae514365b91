//! Pointers are numbers with a buffer's base in them, so arithmetic needs no special cases. This finds the base again.

use itertools::Itertools;

use super::distances::NEAR_BITS;
use crate::ir::{BufferId, Interface, Space};
use crate::term::{Bounds, Interval, Kind, Role, Roles, Symbol, Term, TermSet, visit_all};

/// Of the distance between the shared memories of two blocks.
const ALIGNMENT: i128 = 256;
/// The most choices between pointers that are followed.
const MOST_CHOICES: u32 = 5;

/// Where a pointer points, if `condition` holds.
#[derive(Clone)]
pub struct Place {
    pub condition: Term,
    pub buffer: Option<BufferId>,
    pub offset: Term,
    pub rank: Option<Term>,
}

fn alignment(interface: &Interface, id: BufferId) -> i128 {
    interface.buffer(id).alignment.into()
}

/// The address of a buffer's first byte.
pub fn base(interface: &Interface, id: BufferId) -> Term {
    let (buffer, unit) = (interface.buffer(id), alignment(interface, id));
    // Only shared and private memory can start at address 0, but no comparison with null may say so.
    let end = match (buffer.address_bits, buffer.space) {
        (32, Space::Global | Space::Constant) => (1 << 32) - 1,
        (32, _) => 1 << 30,
        _ => 1 << 56,
    };
    let least = interface.nullable_parameter(id).map_or(1, |_| 0);
    Term::variable(Role::Base, id.index() as u64, Interval::new(least, end / unit)) * unit
}

/// The same place in the block of the cluster that has this rank.
pub fn remote(address: &Term, rank: &Term) -> Term {
    let own =
        address.rescaled(address.offset(), |part, scale| if part.role() == Some(Role::Remote) { 0 } else { scale });
    own + Term::apply(Symbol::new(Role::Remote, 0, Interval::signed(22)), std::slice::from_ref(rank)) * ALIGNMENT
}

pub struct Locator<'a> {
    pub interface: &'a Interface,
    pub bounds: &'a dyn Bounds,
    /// Whether a value that the summary does not follow may hold the distance from this buffer to another.
    pub may_leave: &'a dyn Fn(BufferId) -> bool,
}

impl Locator<'_> {
    /// The conditions of the places exclude each other, and one holds.
    pub fn places(&self, address: &Term) -> Vec<Place> {
        let mut places = Vec::new();
        self.collect(address, Term::truth(true), 64, MOST_CHOICES, &mut places);
        places
    }

    /// Only the low `bits` bits of `address` are right.
    fn collect(&self, address: &Term, condition: Term, bits: u32, choices: u32, places: &mut Vec<Place>) {
        let address = address.congruent(1 << bits);
        let carriers = address.parts().filter(|(part, scale)| *scale > 0 && carries_base(part)).collect_vec();
        let direct = carriers.iter().filter_map(|(part, scale)| {
            let buffer = BufferId::new(part.symbol()?.id as usize);
            (*scale == alignment(self.interface, buffer)).then_some(buffer)
        });
        let choice = carriers.iter().find(|(part, _)| part.kind() == Kind::If).filter(|_| choices > 0);
        let direct = direct.collect_vec();
        let is_displaced = |buffer: BufferId| self.is_displaced(buffer, &(&address - base(self.interface, buffer)));
        if choice.is_none()
            && choices > 0
            && (direct.is_empty() || direct.iter().copied().any(is_displaced))
            && let Some(switch) = switch_between_bases(&address)
        {
            let (low, high) = (Term::from(switch.range().low), Term::from(switch.range().high));
            let is_low = switch.at_most(&low);
            for (test, value) in [(is_low.clone(), low), (!is_low, high)] {
                self.collect(&address.replace(&switch, &value), condition.and(&test), bits, choices - 1, places);
            }
            return;
        }
        match (&direct[..], choice) {
            (_, Some((choice, scale))) => {
                let ([test, a, b], rest) =
                    ([0, 1, 2].map(|index| &choice.operands()[index]), &address - *choice * *scale);
                for (test, side) in [(test.clone(), a), (!test, b)] {
                    self.collect(&(&rest + side * *scale), condition.and(&test), bits, choices - 1, places);
                }
            }
            (&[buffer], _) if self.interface.buffer(buffer).address_bits <= bits && !is_displaced(buffer) => {
                places.push(self.place_in(buffer, &address, condition));
            }
            ([], _) if bits == 64 && !carriers.is_empty() => self.collect(&address, condition, 32, choices, places),
            _ => {
                // With only its low half known, an address is no use for telling accesses apart.
                let high = Term::variable(Role::Choice, u64::MAX, Interval::signed(if bits == 64 { 1 } else { 32 }));
                let address = if bits == 64 { address } else { address + high * (1 << 32) };
                places.push(Place {
                    condition,
                    buffer: None,
                    offset: address.wrap_within(64, self.bounds),
                    rank: None,
                });
            }
        }
    }

    /// Whether the offset may hold the distance to another buffer, so that the access need not be in this one.
    fn is_displaced(&self, buffer: BufferId, offset: &Term) -> bool {
        let is_opaque = offset.mentions(Roles::of(&[Role::Choice, Role::Function, Role::Carried]));
        let own = base(self.interface, buffer).atoms().next().cloned();
        let is_narrow = self.interface.buffer(buffer).address_bits < 64;
        // A swizzle of the buffer's own address cannot reach another, but a multiple of it can cancel the base.
        let is_distant = |part: &Term| {
            let is_swizzle = part.kind() != Kind::Product && part.symbols(Role::Base).iter().eq(&own);
            !(is_swizzle && (is_narrow || part.role().is_none())) && holds_address(part, &mut TermSet::default())
        };
        is_opaque && (self.may_leave)(buffer) || offset.parts().any(|(part, _)| is_distant(part))
    }

    fn place_in(&self, buffer: BufferId, address: &Term, condition: Term) -> Place {
        let offset = address - base(self.interface, buffer);
        let shift = offset.parts().find(|(part, scale)| part.role() == Some(Role::Remote) && *scale == ALIGNMENT);
        let (offset, rank) = match shift {
            Some((shift, _)) => (&offset - shift * ALIGNMENT, Some(shift.operands()[0].clone())),
            // It may be anywhere in the cluster.
            None if offset.mentions(Role::Remote) => {
                return Place { condition, buffer: None, offset: unknown_address(), rank: None };
            }
            None => (offset, None),
        };
        let offset = offset.wrap_within(self.interface.buffer(buffer).address_bits, self.bounds);
        Place { condition, buffer: Some(buffer), offset, rank }
    }
}

fn unknown_address() -> Term {
    Term::variable(Role::Choice, u64::MAX, Interval::signed(64))
}

/// Whether the upper bits of a base can affect the term's value other than through a condition.
fn holds_address(term: &Term, seen: &mut TermSet) -> bool {
    let is_small = || Interval::signed(NEAR_BITS + 1).covers(term.range());
    term.mentions(Role::Base)
        && seen.insert(term.clone())
        && match (term.kind(), term.operands()) {
            (Kind::Symbol(symbol), _) => symbol.role == Role::Base,
            (Kind::Mod | Kind::Wrap(_) | Kind::Bits(_), _) if is_small() => false,
            (Kind::NonNegative | Kind::Zero | Kind::Not | Kind::All, _) => false,
            (Kind::If, [_, operands @ ..]) | (_, operands) => operands.iter().any(|it| holds_address(it, seen)),
        }
}

/// A term with two values by which a base is multiplied or masked, as in `a + (b - a) * (step & 1)`.
fn switch_between_bases(address: &Term) -> Option<Term> {
    let mut found = None;
    visit_all([address], Role::Base.into(), |term| {
        if matches!(term.kind(), Kind::Product | Kind::Bits(_)) && holds_address(term, &mut TermSet::default()) {
            let mut atoms = term.operands().iter().flat_map(Term::atoms);
            let is_switch =
                |atom: &&Term| !atom.mentions(Role::Base) && atom.range().high.checked_sub(atom.range().low) == Some(1);
            found = found.take().or_else(|| atoms.find(is_switch).cloned());
        }
    });
    found
}

/// Whether a base reaches the term's value, and not just a condition or a function's operand in it.
fn carries_base(term: &Term) -> bool {
    term.mentions(Role::Base)
        && match (term.kind(), term.operands()) {
            (Kind::Symbol(symbol), _) => symbol.role == Role::Base,
            (Kind::Sum(_), parts) | (Kind::If, [_, parts @ ..]) => term.depth() > 24 || parts.iter().any(carries_base),
            (Kind::Mod | Kind::Wrap(_), [value, ..]) => {
                term.modulus().is_some_and(|it| it >= 1 << 24) && carries_base(value)
            }
            _ => false,
        }
}
