//! Pointers are numbers with a buffer's base in them, so arithmetic needs no special cases. This finds the base again.

use itertools::Itertools;

use crate::ir::{BufferId, Interface, Space};
use crate::term::{Bounds, Interval, Kind, Role, Symbol, Term};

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
    Term::variable(Role::Base, id.index() as u64, Interval::new(1, end / unit)) * unit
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
        match (&direct.collect_vec()[..], choice) {
            (_, Some((choice, scale))) => {
                let ([test, a, b], rest) =
                    ([0, 1, 2].map(|index| &choice.operands()[index]), &address - *choice * *scale);
                for (test, side) in [(test.clone(), a), (!test, b)] {
                    self.collect(&(&rest + side * *scale), condition.and(&test), bits, choices - 1, places);
                }
            }
            (&[buffer], _) if self.interface.buffer(buffer).address_bits <= bits => {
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
