//! Ranks from ballots: how many of the lanes below some lane voted.
//!
//! Claim: the ones in a stretch of a ballot's bits are the difference of two values of one function, which counts the
//! ones below a bit. That starts at 0, never falls, and grows by the thread's own vote at its own lane, if the
//! thread took part.

use itertools::Itertools;

use super::{Valuation, Word, peer};
use crate::ir::{Builtin, Collective, mask};
use crate::summary::Path;
use crate::term::{BitOp, Interval, Quantity, Roles, SymbolName, Term, TermKind};

/// `count` bits of a ballot, from bit `start` on.
struct BallotBits<'t> {
    ballot: &'t Term,
    start: u32,
    count: Term,
}

impl Valuation<'_> {
    pub(super) fn note_vote(&mut self, collective: &Collective, result: &Word, path: &Path) {
        let lane = self.launch.builtin(Builtin::Lane);
        let vote = self.word(collective.operand);
        if result.term.symbol().is_some() && self.launch.geometry.warp_size <= result.bits {
            let is_bit =
                (self.ones_below(&result.term, &(&lane + 1)) - self.ones_below(&result.term, &lane)).equals(&vote.term);
            self.votes.insert(result.term.clone(), self.takes_part(collective, path).implies(&is_bit));
        }
    }

    fn ones_below(&self, ballot: &Term, bit: &Term) -> Term {
        let name = SymbolName::Function(Quantity::OnesBelow);
        if bit.is_false() {
            0.into()
        } else {
            Term::function(name, Interval::new(0, 64), &[ballot.clone(), bit.clone()])
        }
    }

    /// `None` unless the word is a stretch of a ballot.
    pub(super) fn count_votes(&self, word: &Word) -> Option<Word> {
        let BallotBits { ballot, start, count } = self.low_bits(&word.term, word.bits)?;
        let start = Term::from(i128::from(start));
        let ones = self.ones_below(ballot, &(&start + &count)) - self.ones_below(ballot, &start);
        let facts = Term::all([ones.non_negative(), ones.at_most(&count), self.votes[ballot].clone()]);
        Some(Word::new(word.bits, ones).with_fact(&facts))
    }

    /// Of the term modulo `2^width`.
    fn low_bits<'t>(&self, term: &'t Term, width: u32) -> Option<BallotBits<'t>> {
        let exponent = |power: i128| (power.count_ones() == 1).then(|| power.trailing_zeros());
        let at_most = |bits: BallotBits<'t>, limit: &Term| BallotBits {
            count: bits.count.min_within(limit, &self.bounds),
            ..bits
        };
        match (term.kind(), term.operands()) {
            _ if self.votes.contains_key(term) => (term.range().signed_bits()? >= width).then(|| BallotBits {
                ballot: term,
                start: 0,
                count: i128::from(width).into(),
            }),
            (TermKind::Wrap(bits), [inner]) if bits >= width => self.low_bits(inner, width),
            (TermKind::Mod, [inner, power]) if power.kind() == TermKind::Pow2 => {
                Some(at_most(self.low_bits(inner, width)?, &power.operands()[0].maximum(&0.into())))
            }
            (TermKind::Mod, [inner, power]) => self.low_bits(inner, width.min(exponent(power.constant()?)?)),
            (TermKind::Div, [inner, power]) => {
                let shift = exponent(power.constant()?)?;
                let BallotBits { ballot, start, count } = self.low_bits(inner, width + shift)?;
                Some(BallotBits { ballot, start: start + shift, count: (count - i128::from(shift)).maximum(&0.into()) })
            }
            (TermKind::Bits(BitOp::And), [a, b]) => [(a, b), (b, a)].into_iter().find_map(|(value, mask)| {
                Some(at_most(self.low_bits(value, width)?, &self.length_of_mask(mask, width)?))
            }),
            _ => None,
        }
    }

    /// How many low bits a mask has, if it has no others and is as long as the lane's number plus a constant allows.
    fn length_of_mask(&self, bits: &Term, width: u32) -> Option<Term> {
        let lane = self.launch.builtin(Builtin::Lane);
        let of_peer = bits.replace(&lane, &peer());
        (of_peer.symbols(Roles::ALL) == [peer()] && width <= 64).then_some(())?;
        let lanes = 0..=lane.range().high;
        let masks: Vec<_> = lanes.clone().map(|lane| of_peer.evaluate(&|_, _| lane)).collect::<Option<_>>()?;
        let masks = masks.into_iter().map(|it| it as u64 & mask(width)).collect_vec();
        let of_length = |length: i128| ((1_u128 << length.clamp(0, width.into())) - 1) as u64;
        // The lanes below this one, or up to it, in the low or the high half of a mask.
        let shift = [0, 1, -32, -31]
            .into_iter()
            .find(|shift| lanes.clone().map(|it| of_length(it + shift)).eq(masks.iter().copied()))?;
        Some((lane + shift).maximum(&0.into()))
    }
}
