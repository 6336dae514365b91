//! Pointers are numbers with a buffer's base in them, so arithmetic needs no special cases. This finds the base again.
//!
//! Claim: an address is in a buffer if it is that buffer's base plus an offset into which no other base went. Any other
//! address has unknown provenance, and may be in any buffer.

use itertools::Itertools;

use super::{Valuation, Word};
use crate::analysis::NEAR_BITS;
use crate::ir::{Access, BufferId, Interface, Sign, Space};
use crate::launch::SymbolicLaunch;
use crate::summary::Footprint;
use crate::summary::path::PathSegment;
use crate::term::{Bounds, Interval, Quantity, Role, Roles, SymbolName, Term, TermKind, TermSet, visit_all};

/// Of the distance between the shared memories of two blocks.
const ALIGNMENT: i128 = 256;
/// The most choices between pointers that are followed.
const MOST_CHOICES: u32 = 5;

/// Where a pointer points, if `condition` holds.
#[derive(Clone)]
pub struct ResolvedAddress {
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
    let buffer = interface.buffer(id);
    let unit = alignment(interface, id);
    // Only shared and private memory can start at address 0, but no comparison with null may say so.
    let end = match (buffer.address_bits, buffer.space) {
        (32, Space::Global | Space::Constant) => (1 << 32) - 1,
        (32, _) => 1 << 30,
        _ => 1 << 56,
    };
    let least = interface.nullable_parameter(id).map_or(1, |_| 0);
    Term::variable(SymbolName::Base(id), Interval::new(least, end / unit)) * unit
}

/// The address of a buffer's first byte, in terms of the buffer whose memory it names.
pub fn placed_base(launch: &SymbolicLaunch, interface: &Interface, id: BufferId) -> Term {
    let (root, distance) = launch.placement(id);
    base(interface, root) + distance
}

/// That each alias in the formula lies where it is said to.
pub fn alias_facts(formula: &Term, launch: &SymbolicLaunch, interface: &Interface) -> Term {
    let buffers = formula.symbols(Role::Base).into_iter().filter_map(|base| match base.name()? {
        SymbolName::Base(buffer) => Some(buffer),
        _ => None,
    });
    Term::all(buffers.map(|buffer| base(interface, buffer).equals(&placed_base(launch, interface, buffer))))
}

/// The same place in the block of the cluster that has this rank.
pub fn remote(address: &Term, rank: &Term) -> Term {
    let own = address
        .rescaled(address.constant_term(), |part, scale| if part.role() == Some(Role::Remote) { 0 } else { scale });
    own + Term::function(SymbolName::RemoteShift, Interval::signed(22), std::slice::from_ref(rank)) * ALIGNMENT
}

/// An access whose operands have been evaluated.
pub struct ResolvedAccess {
    pub places: Vec<ResolvedAddress>,
    pub footprint: Footprint,
    pub alignment: Term,
    /// Its test is that it touches something.
    pub active: PathSegment,
}

impl Valuation<'_> {
    /// `usual` is the alignment, unless the access states one.
    pub fn resolve(&self, access: &Access, size: &Word, usual: u64) -> ResolvedAccess {
        let pointer = self.word(access.pointer);
        let mask = access.mask.map(|mask| self.word(mask));
        let texel = access.texel.map(|texel| texel.map(|coordinate| self.word(coordinate)));
        let operands = [&pointer, size].into_iter().chain(&mask).chain(texel.iter().flatten());
        let used = PathSegment::all(&operands.map(Word::use_condition).collect_vec());
        let footprint = match texel {
            Some(texel) => Footprint::Texel(texel.map(|coordinate| coordinate.read(Sign::Signed, &self.bounds))),
            None => Footprint::Bytes(size.read(Sign::Unsigned, &self.bounds)),
        };
        let is_active = (footprint.size() - 1).non_negative().and(&mask.map_or(Term::truth(true), |mask| mask.term));
        let may_leave = |buffer| self.analysis.distances.may_leave(access.pointer, buffer);
        let locator = Locator { interface: self.interface(), bounds: &self.bounds, may_leave: &may_leave };
        let alignment = access.alignment.map_or(i128::from(usual).into(), |bytes| self.number(bytes));
        ResolvedAccess {
            places: locator.places(&pointer.term),
            footprint,
            alignment,
            active: used.with_test(is_active),
        }
    }
}

struct Locator<'a> {
    interface: &'a Interface,
    bounds: &'a dyn Bounds,
    /// Whether a value that the summary does not follow may hold the distance from this buffer to another.
    may_leave: &'a dyn Fn(BufferId) -> bool,
}

impl Locator<'_> {
    /// The conditions of the places exclude each other, and one holds.
    fn places(&self, address: &Term) -> Vec<ResolvedAddress> {
        let mut places = Vec::new();
        self.collect(address, Term::truth(true), 64, MOST_CHOICES, &mut places);
        places
    }

    /// Only the low `bits` bits of `address` are right.
    fn collect(&self, address: &Term, condition: Term, bits: u32, choices: u32, places: &mut Vec<ResolvedAddress>) {
        let address = address.congruent(1 << bits);
        let carriers = address.monomials().filter(|(part, scale)| *scale > 0 && carries_base(part)).collect_vec();
        let direct = carriers.iter().filter_map(|(part, scale)| {
            let SymbolName::Base(buffer) = part.name()? else { return None };
            (*scale == alignment(self.interface, buffer)).then_some(buffer)
        });
        let choice = carriers.iter().find(|(part, _)| part.kind() == TermKind::If).filter(|_| choices > 0);
        let direct = direct.collect_vec();
        let is_displaced = |buffer: BufferId| self.is_displaced(buffer, &(&address - base(self.interface, buffer)));
        if choice.is_none()
            && choices > 0
            && (direct.is_empty() || direct.iter().copied().any(is_displaced))
            && let Some(switch) = switch_between_bases(&address)
        {
            let low = Term::from(switch.range().low);
            let high = Term::from(switch.range().high);
            let is_low = switch.at_most(&low);
            for (test, value) in [(is_low.clone(), low), (!is_low, high)] {
                self.collect(&address.replace(&switch, &value), condition.and(&test), bits, choices - 1, places);
            }
            return;
        }
        match (&direct[..], choice) {
            (_, Some((choice, scale))) => {
                let [test, a, b] = [0, 1, 2].map(|index| &choice.operands()[index]);
                let rest = &address - *choice * *scale;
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
                let address = if bits == 64 { address } else { address + unknown_address(32) * (1 << 32) };
                places.push(ResolvedAddress {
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
        let is_opaque = offset.mentions(Roles::of(&[Role::Havoc, Role::Function, Role::Carried]));
        let own = base(self.interface, buffer).atoms().next().cloned();
        let is_narrow = self.interface.buffer(buffer).address_bits < 64;
        // A swizzle of the buffer's own address cannot reach another, but a multiple of it can cancel the base.
        let is_distant = |part: &Term| {
            let is_swizzle = part.kind() != TermKind::Product && part.symbols(Role::Base).iter().eq(&own);
            !(is_swizzle && (is_narrow || part.role().is_none())) && holds_address(part, &mut TermSet::default())
        };
        is_opaque && (self.may_leave)(buffer) || offset.monomials().any(|(part, _)| is_distant(part))
    }

    fn place_in(&self, buffer: BufferId, address: &Term, condition: Term) -> ResolvedAddress {
        let offset = address - base(self.interface, buffer);
        let shift = offset.monomials().find(|(part, scale)| part.role() == Some(Role::Remote) && *scale == ALIGNMENT);
        let (offset, rank) = match shift {
            Some((shift, _)) => (&offset - shift * ALIGNMENT, Some(shift.operands()[0].clone())),
            // It may be anywhere in the cluster.
            None if offset.mentions(Role::Remote) => {
                return ResolvedAddress { condition, buffer: None, offset: unknown_address(64), rank: None };
            }
            None => (offset, None),
        };
        let offset = offset.wrap_within(self.interface.buffer(buffer).address_bits, self.bounds);
        ResolvedAddress { condition, buffer: Some(buffer), offset, rank }
    }
}

fn unknown_address(bits: u32) -> Term {
    Term::variable(SymbolName::Havoc(Quantity::UnknownAddress), Interval::signed(bits))
}

/// Whether the upper bits of a base can affect the term's value other than through a condition.
fn holds_address(term: &Term, seen: &mut TermSet) -> bool {
    let is_small = || Interval::signed(NEAR_BITS + 1).covers(term.range());
    term.mentions(Role::Base)
        && seen.insert(term.clone())
        && match (term.kind(), term.operands()) {
            (TermKind::Symbol(symbol), _) => symbol.name.role() == Role::Base,
            (TermKind::Mod | TermKind::Wrap(_) | TermKind::Bits(_), _) if is_small() => false,
            (TermKind::NonNegative | TermKind::Zero | TermKind::Not | TermKind::All, _) => false,
            (TermKind::If, [_, operands @ ..]) | (_, operands) => operands.iter().any(|it| holds_address(it, seen)),
        }
}

/// A term with two values by which a base is multiplied or masked, as in `a + (b - a) * (step & 1)`.
fn switch_between_bases(address: &Term) -> Option<Term> {
    let mut found = None;
    visit_all([address], Role::Base.into(), |term| {
        if matches!(term.kind(), TermKind::Product | TermKind::Bits(_)) && holds_address(term, &mut TermSet::default())
        {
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
            (TermKind::Symbol(symbol), _) => symbol.name.role() == Role::Base,
            (TermKind::Sum(_), parts) | (TermKind::If, [_, parts @ ..]) => {
                term.depth() > 24 || parts.iter().any(carries_base)
            }
            (TermKind::Mod | TermKind::Wrap(_), [value, ..]) => {
                term.modulus().is_some_and(|it| it >= 1 << 24) && carries_base(value)
            }
            _ => false,
        }
}
