//! Affine maps and integer sets.

use super::token::{Bracket, Cursor, Token};

/// The results are in postfix order, so that nothing recurses over a long sum.
/// A set is a map whose results must all be at least 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AffineMap {
    /// Dimensions, and then symbols.
    pub inputs: usize,
    pub results: Vec<Vec<AffineTerm>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AffineTerm {
    Input(usize),
    Constant(i64),
    Apply(AffineOp),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AffineOp {
    Add,
    Sub,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

const SUMS: &[(&str, AffineOp)] = &[("+", AffineOp::Add), ("-", AffineOp::Sub)];
const PRODUCTS: &[(&str, AffineOp)] =
    &[("*", AffineOp::Mul), ("floordiv", AffineOp::FloorDiv), ("ceildiv", AffineOp::CeilDiv), ("mod", AffineOp::Mod)];

impl AffineMap {
    pub(super) fn single(inputs: usize, term: AffineTerm) -> Self {
        Self { inputs, results: vec![vec![term]] }
    }

    pub fn is_identity(&self) -> bool {
        self.results.iter().cloned().eq((0..self.inputs).map(|input| vec![AffineTerm::Input(input)]))
    }

    /// The factor of each input and the constant, if the one result is just their sum.
    pub(super) fn as_linear(&self) -> Option<(Vec<i64>, i64)> {
        let [terms] = &self.results[..] else { return None };
        let mut stack: Vec<Vec<i64>> = Vec::new();
        for &term in terms {
            let unit = |at: usize, size: i64| (0..=self.inputs).map(|i| if i == at { size } else { 0 }).collect();
            let next = match term {
                AffineTerm::Input(input) => unit(input, 1),
                AffineTerm::Constant(constant) => unit(self.inputs, constant),
                AffineTerm::Apply(op) => {
                    let b = stack.pop()?;
                    let a = stack.pop()?;
                    combine_linear(op, &a, &b)?
                }
            };
            stack.push(next);
        }
        let mut factors = stack.pop()?;
        factors.pop().map(|constant| (factors, constant))
    }
}

fn combine_linear(op: AffineOp, a: &[i64], b: &[i64]) -> Option<Vec<i64>> {
    let constant = |sum: &[i64]| sum.split_last().filter(|(_, rest)| rest.iter().all(|&it| it == 0)).map(|it| *it.0);
    match op {
        AffineOp::Add => a.iter().zip(b).map(|(a, b)| a.checked_add(*b)).collect(),
        AffineOp::Sub => a.iter().zip(b).map(|(a, b)| a.checked_sub(*b)).collect(),
        AffineOp::Mul => {
            let (scale, sum) = constant(a).map(|scale| (scale, b)).or(constant(b).map(|scale| (scale, a)))?;
            sum.iter().map(|factor| factor.checked_mul(scale)).collect()
        }
        _ => None,
    }
}

impl<'c> Cursor<'c> {
    /// `(d0)[s0] -> (d0 + s0)`, or the set `(d0)[s0] : (d0 >= s0)`.
    pub(super) fn affine_map(&mut self) -> Option<AffineMap> {
        let mut names = self.group(Bracket::Round)?.whole_list(Cursor::word)?;
        if let Some(symbols) = self.group(Bracket::Square) {
            names.extend(symbols.whole_list(Cursor::word)?);
        }
        let mut reader = Expression { names, terms: Vec::new() };
        let results = if self.eat("->") {
            self.group(Bracket::Round)?.whole_list(|cursor| reader.read(cursor))?
        } else {
            self.expect(":")?;
            self.group(Bracket::Round)?.whole_list(|cursor| reader.constraint(cursor))?.concat()
        };
        Some(AffineMap { inputs: reader.names.len(), results })
    }

    /// `%i + 1, symbol(%n)`: a map, and the values that it is applied to.
    pub(super) fn affine_indices(&mut self) -> (AffineMap, Vec<&'c str>) {
        let mut reader = Expression { names: Vec::new(), terms: Vec::new() };
        let results = self.list(|cursor| reader.read(cursor));
        (AffineMap { inputs: reader.names.len(), results }, reader.names)
    }
}

struct Expression<'c> {
    names: Vec<&'c str>,
    terms: Vec<AffineTerm>,
}

impl<'c> Expression<'c> {
    fn read(&mut self, cursor: &mut Cursor<'c>) -> Option<Vec<AffineTerm>> {
        self.sum(cursor).map(|()| std::mem::take(&mut self.terms))
    }

    fn constraint(&mut self, cursor: &mut Cursor<'c>) -> Option<Vec<Vec<AffineTerm>>> {
        let left = self.read(cursor)?;
        let relation = cursor.advance()?;
        let right = self.read(cursor)?;
        let minus = |a: &[AffineTerm], b: &[AffineTerm]| [a, b, &[AffineTerm::Apply(AffineOp::Sub)]].concat();
        match relation {
            Token::Punctuation(">=") => Some(vec![minus(&left, &right)]),
            Token::Punctuation("<=") => Some(vec![minus(&right, &left)]),
            Token::Punctuation("==") => Some(vec![minus(&left, &right), minus(&right, &left)]),
            _ => None,
        }
    }

    fn sum(&mut self, cursor: &mut Cursor<'c>) -> Option<()> {
        self.chain(cursor, SUMS, |this, cursor| this.chain(cursor, PRODUCTS, Self::factor))
    }

    fn chain(
        &mut self,
        cursor: &mut Cursor<'c>,
        operators: &[(&str, AffineOp)],
        operand: fn(&mut Self, &mut Cursor<'c>) -> Option<()>,
    ) -> Option<()> {
        operand(self, cursor)?;
        while let Some(&(_, op)) = operators.iter().find(|(spelling, _)| cursor.eat(spelling)) {
            operand(self, cursor)?;
            self.terms.push(AffineTerm::Apply(op));
        }
        Some(())
    }

    fn factor(&mut self, cursor: &mut Cursor<'c>) -> Option<()> {
        let mut negated = false;
        while cursor.eat("-") {
            negated = !negated;
        }
        cursor.eat("symbol");
        if let Some(mut inner) = cursor.group(Bracket::Round) {
            self.sum(&mut inner).filter(|()| inner.is_done())?;
        } else {
            let term = match *cursor.advance()? {
                Token::Number(digits) => AffineTerm::Constant(digits.parse().ok()?),
                Token::Word(word) => AffineTerm::Input(self.names.iter().position(|name| *name == word)?),
                Token::Value(name) => {
                    self.names.push(name);
                    AffineTerm::Input(self.names.len() - 1)
                }
                _ => return None,
            };
            self.terms.push(term);
        }
        if negated {
            self.terms.extend([AffineTerm::Constant(-1), AffineTerm::Apply(AffineOp::Mul)]);
        }
        Some(())
    }
}
