//! Inverts addresses: reads the ids and counters of an execution off the place that it touches, digit by digit.
//!
//! What comes out is a guess, which whoever asks for it must check. So nothing here is trusted.

use std::cmp::Ordering;

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use crate::solve::FactBase;
use crate::term::{BitOp, Bounds, Role, Roles, Term, TermKind};

/// The roles of what a stride must have for it to count as longer than any size of the launch.
const GIVEN: Roles = Roles::of(&[Role::Parameter, Role::InitialContents, Role::Function]);

pub struct Inverse<'a> {
    /// What holds of the execution that is sought.
    guard: &'a FactBase,
    /// What holds of the place.
    bounds: &'a dyn Bounds,
    /// The atoms that have been given a value.
    known: IndexMap<Term, Term>,
    /// Terms that have a value, which is yet to be shared out among their parts.
    pending: IndexMap<Term, Term>,
}

/// An atom with something sought in it, and what an address multiplies it by.
#[derive(Clone)]
struct Digit {
    atom: Term,
    /// Positive, as far as its form shows.
    stride: Term,
    sign: i128,
}

impl<'a> Inverse<'a> {
    /// It starts from what the tests of `guard` fix, such as `tid == 0`.
    pub fn new(guard: &Term, facts: &'a FactBase, bounds: &'a dyn Bounds) -> Self {
        let mut inverse = Self { guard: facts, bounds, known: IndexMap::new(), pending: IndexMap::new() };
        let tests = guard.conjuncts().iter().filter(|test| test.operands().len() == 1 && test.mentions(Role::Sought));
        for test in tests {
            let sum = &test.operands()[0];
            for atom in sum.atoms().filter(|atom| atom.mentions(Role::Sought) && !atom.mentions(Roles::DATA)) {
                facts.range(atom).single().inspect(|value| inverse.assign(atom, (*value).into()));
            }
            if test.kind() == TermKind::Zero && !sum.mentions(Roles::DATA) && digits(sum).len() == 1 {
                inverse.equate(sum, 0);
            }
        }
        inverse
    }

    /// Seeks values at which `difference` is 0, or falls short of it by no more than `slack`.
    pub fn equate(&mut self, difference: &Term, slack: i128) {
        let difference = with_whole_digits(&self.with_known(difference));
        let digits = digits(&difference);
        let target = sum_of(&digits) - difference;
        if !target.mentions(Role::Sought) {
            self.share_out(digits, target, slack);
        }
    }

    /// A value for each of the symbols. One that nothing decides is as small as it can be.
    pub fn solve(mut self, sought: &[Term]) -> Vec<Term> {
        while let Some(index) = self.pending.keys().position_max_by_key(|term| term.depth()) {
            let (term, value) = self.pending.shift_remove_index(index).expect("the index is that of a key");
            self.descend(&term, value);
        }
        let value = |symbol: &Term| self.known.get(symbol).cloned();
        sought.iter().map(|symbol| value(symbol).unwrap_or_else(|| self.guard.range(symbol).low.into())).collect()
    }

    fn with_known(&self, term: &Term) -> Term {
        let known = self.known.iter().sorted_by_key(|(atom, _)| std::cmp::Reverse(atom.depth()));
        known.fold(term.clone(), |term, (atom, value)| term.replace(atom, value))
    }

    pub fn assign(&mut self, atom: &Term, value: Term) {
        if !self.known.contains_key(atom) {
            self.known.insert(atom.clone(), value.clone());
            self.pending.extend((!atom.operands().is_empty()).then(|| (atom.clone(), value)));
        }
    }

    /// The quotients and remainders of one dividend add up to it.
    fn add_digit_of(&mut self, dividend: &Term, part: Term) {
        let sum = self.pending.entry(dividend.clone()).or_insert_with(|| 0.into());
        *sum = &*sum + part;
    }

    fn descend(&mut self, term: &Term, value: Term) {
        match (term.kind(), term.operands()) {
            (TermKind::Div, [dividend, divisor]) => self.add_digit_of(dividend, value * divisor),
            (TermKind::Mod, [dividend, _]) | (TermKind::Wrap(_), [dividend]) => self.add_digit_of(dividend, value),
            (TermKind::Bits(BitOp::Xor), sides) => {
                let (open, fixed): (Vec<_>, Vec<_>) =
                    sides.iter().map(|side| self.with_known(side)).partition(|side| side.mentions(Role::Sought));
                if let ([open], [fixed]) = (&open[..], &fixed[..]) {
                    self.equate(&(open - value.bitwise_within(BitOp::Xor, fixed, self.bounds)), 0);
                }
            }
            // An element of a table is most likely the one that the place was read from.
            (TermKind::Symbol(symbol), operands @ [_, ..]) if value.symbol() == Some(symbol) => {
                operands.iter().zip(value.operands()).for_each(|(own, theirs)| self.equate(&(own - theirs), 0));
            }
            (TermKind::Symbol(_), []) => self.assign(term, value),
            (TermKind::Sum(_) | TermKind::Product, _) => self.equate(&(term - value), 0),
            _ => {}
        }
    }

    /// Splits the digits at a radix, and the target with them.
    fn share_out(&mut self, digits: Vec<Digit>, target: Term, slack: i128) {
        let Some(radix) = self.radix(&digits) else { return };
        let (high, low): (Vec<_>, Vec<_>) =
            digits.into_iter().partition_map(|digit| match quotient(&digit.stride, &radix) {
                Some(stride) => itertools::Either::Left(Digit { stride, ..digit }),
                None => itertools::Either::Right(digit),
            });
        let (above, below) = self.split(&target, &radix, &low, slack);
        match &high[..] {
            [only] if only.stride.is_true() => self.assign(&only.atom, &above * only.sign),
            // Digits with one stride cannot be told apart, so the widest takes all.
            _ if radix.is_true() => {
                let widest = high.iter().max_by_key(|digit| self.guard.range(&digit.atom).high);
                widest.inspect(|digit| self.assign(&digit.atom, above.div(&digit.stride) * digit.sign));
            }
            _ => self.share_out(high, above, 0),
        }
        self.share_out(low, below, slack);
    }

    /// How often the radix goes into the target, and what that leaves for the lower digits to make up.
    fn split(&self, target: &Term, radix: &Term, low: &[Digit], slack: i128) -> (Term, Term) {
        // Strides that are parameters of their own have no known order, but the target may be spelt with them.
        let (spelt, _) = target.split_by(&primitive(radix));
        if low.iter().any(|digit| digit.stride.mentions(GIVEN)) && radix.mentions(GIVEN) && !spelt.is_false() {
            let above = spelt.div_within(&scale(radix).into(), self.bounds);
            return (above.clone(), target - above * radix);
        }
        let reach = self.guard.range(&sum_of(low));
        let start = match (low.iter().any(|digit| digit.sign > 0), low.iter().any(|digit| digit.sign < 0)) {
            (false, true) => Term::from(reach.high.min(0) + slack + 1) - radix,
            _ => reach.lower_bound().filter(|low| low.abs() < 1 << 24).unwrap_or(0).into(),
        };
        let rest = target - &start;
        let unit = rest.known_divisor().gcd(&scale(radix));
        let [rest, radix] = [&rest, radix].map(|term| term.divide_coefficients(unit));
        (rest.div_within(&radix, self.bounds), rest.modulo_within(&radix, self.bounds) * unit + start)
    }

    /// The shortest of the long strides that divide one another, if it is symbolic. Otherwise the longest.
    fn radix(&self, digits: &[Digit]) -> Option<Term> {
        let mut strides = digits.iter().map(|digit| &digit.stride).unique().collect_vec();
        let mut longest = || {
            let index = strides.iter().position_max_by(|a, b| self.compare(a, b))?;
            Some(strides.remove(index))
        };
        let mut radix = longest()?.clone();
        while let Some(next) = longest().filter(|next| next.constant().is_none())
            && quotient(&radix, &primitive(next)).is_some()
        {
            radix = primitive(next) * scale(next).gcd(&scale(&radix));
        }
        Some(radix)
    }

    fn compare(&self, a: &Term, b: &Term) -> Ordering {
        let weight = |stride: &Term| {
            let degrees = stride.monomials().map(|(part, _)| {
                (part.factors().iter().filter(|factor| factor.mentions(GIVEN)).count(), part.factors().len())
            });
            (degrees.max(), scale(stride))
        };
        match (self.guard.is_non_negative(&(a - b)), self.guard.is_non_negative(&(b - a))) {
            (true, false) => Ordering::Greater,
            (false, true) => Ordering::Less,
            _ => weight(a).cmp(&weight(b)),
        }
    }
}

fn digits(sum: &Term) -> Vec<Digit> {
    let digit = |atom: &Term| {
        let stride = Some(sum.split_by(atom).0).filter(|stride| !stride.mentions(Role::Sought))?;
        let sign = stride.monomials().map(|(_, scale)| scale).max().unwrap_or(stride.constant_term()).signum();
        Some(Digit { atom: atom.clone(), stride: stride * sign, sign })
    };
    sum.atoms().filter(|atom| atom.mentions(Role::Sought)).unique().filter_map(digit).collect()
}

/// The symbols of those digits that others decide, as a thread's id decides how many iterations a compiler has peeled off
/// its loop. The remaining digits can be read only once such a digit has its true value.
pub fn deciding_symbols(sum: &Term) -> Vec<Term> {
    let atoms = digits(&with_whole_digits(sum)).into_iter().map(|digit| digit.atom).collect_vec();
    let inside = atoms.iter().filter(|atom| !atom.operands().is_empty()).map(|atom| atom.symbols(Role::Sought));
    inside.filter(|symbols| symbols.iter().all(|symbol| atoms.contains(symbol))).flatten().unique().collect()
}

fn sum_of(digits: &[Digit]) -> Term {
    digits.iter().fold(0.into(), |sum: Term, digit| sum + &digit.atom * &digit.stride * digit.sign)
}

/// Where a number occurs beside its own quotient or remainder, as in the padded `t + t / 32`, it is spelt as both.
fn with_whole_digits(sum: &Term) -> Term {
    let respelt = digits(sum).into_iter().find_map(|Digit { atom, .. }| {
        let (TermKind::Div | TermKind::Mod, [dividend, divisor]) = (atom.kind(), atom.operands()) else { return None };
        let first = digits(dividend).into_iter().next()?;
        let times =
            quotient(&(sum.split_by(&first.atom).0 * first.sign), &first.stride).filter(|it| it.range().low > 0)?;
        Some(sum + (dividend.div(divisor) * divisor + dividend.modulo(divisor) - dividend) * times)
    });
    respelt.unwrap_or_else(|| sum.clone())
}

/// The greatest constant that divides it.
fn scale(stride: &Term) -> i128 {
    stride.known_divisor().max(1)
}

fn primitive(stride: &Term) -> Term {
    stride.divide_coefficients(scale(stride))
}

/// Where the divisor goes into the stride exactly, by their forms.
fn quotient(stride: &Term, divisor: &Term) -> Option<Term> {
    let unit = scale(divisor);
    let primitive = primitive(divisor);
    let times = match primitive.monomials().max_by_key(|(part, _)| part.factors().len()) {
        None => stride.clone(),
        Some((leading, by)) => stride.split_by(leading).0.divide_coefficients(by.abs()) * by.signum(),
    };
    (&times * &primitive == *stride && times.known_divisor() % unit == 0).then(|| times.divide_coefficients(unit))
}
