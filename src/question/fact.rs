//! Facts about memory: tables, and conditions on them in prenex form.

use super::{Expr, Operator};
use crate::ir::{BufferId, ElementKind, Interface, Sign, Space};

/// More elements than any buffer has.
pub const WHOLE_TABLE: i128 = 1 << 56;
/// Above every variable that the query language gives out.
const FIRST_FRESH: usize = 1 << 32;
const MOST_FACTS: usize = 256;

/// A buffer, read as an array of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub buffer: BufferId,
    pub bytes: u64,
    pub sign: Sign,
    /// Its elements are floats, and it has their bits.
    pub holds_floats: bool,
}

/// Why a buffer is no table.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NoTable {
    #[error("is {} memory, which the host does not fill", .0.name())]
    Space(Space),
    #[error("has contents that the kernel fixes")]
    Constant,
    #[error("has no type, and the kernel makes no load or store that tells one")]
    Untyped,
}

/// `body` holds for each value of the variables. Variable `k` is `Expr::Bound(k)`, and its range leaves out its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub ranges: Vec<[Expr; 2]>,
    pub body: Expr,
}

/// One `buffer[index]` in an expression.
pub struct TableRead {
    /// What the operators around it demand before they look at it.
    pub condition: Expr,
    pub table: Table,
    pub index: Expr,
}

impl Table {
    /// Structs and vectors count as the scalars that the kernel takes from them.
    pub fn of(interface: &Interface, id: BufferId) -> Result<Self, NoTable> {
        let buffer = interface.buffer(id);
        match buffer.space {
            Space::Global | Space::Constant if buffer.contents.is_some() => return Err(NoTable::Constant),
            Space::Global | Space::Constant => {}
            other => return Err(NoTable::Space(other)),
        }
        let declared = buffer.element.filter(|it| it.kind != ElementKind::Composite && it.bytes <= 8);
        let element = declared.or(buffer.scalar).or(buffer.element);
        let element = element.filter(|it| it.bytes <= 8 && it.bytes.is_power_of_two()).ok_or(NoTable::Untyped)?;
        let sign = if let ElementKind::Integer(sign) = element.kind { sign } else { Sign::Signed };
        let holds_floats = element.is_float() || buffer.element.is_some_and(|whole| whole.is_float());
        Ok(Self { buffer: id, bytes: element.bytes, sign, holds_floats })
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    /// The element that has the low bits of this number.
    pub fn wrapped(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.sign == Sign::Signed {
            value << unused >> unused
        } else {
            ((value << unused) as u128 >> unused) as i128
        }
    }

    pub fn at(self, index: impl Into<Expr>) -> Expr {
        Expr::Element(self, Box::new(index.into()))
    }

    /// That each of the first `length` elements passes the test.
    pub fn each(self, length: Expr, test: impl Fn(Expr) -> Expr) -> Expr {
        if length == Expr::Integer(1) {
            test(self.at(0))
        } else {
            Expr::for_all(0, 0, length, test(self.at(Expr::Bound(0))))
        }
    }

    pub fn zeroed(self) -> Expr {
        self.each(WHOLE_TABLE.into(), |element| Expr::equal(element, 0))
    }

    /// As `queries/std.rad` defines it.
    pub fn distinct(self, length: Expr) -> Expr {
        self.each_pair(length, |earlier, later| Expr::equal(earlier, later).negated())
    }

    /// As `queries/std.rad` defines it.
    pub fn sorted(self, length: Expr) -> Expr {
        self.each_pair(length, |earlier, later| Expr::binary(Operator::LessEqual, earlier, later))
    }

    pub fn each_pair(self, length: Expr, test: impl Fn(Expr, Expr) -> Expr) -> Expr {
        let [i, j] = [0, 1].map(Expr::Bound);
        let body = Expr::any([Expr::less(i.clone(), j.clone()).negated(), test(self.at(i), self.at(j))]);
        Expr::for_all(0, 0, length.clone(), Expr::for_all(1, 0, length, body))
    }
}

impl Fact {
    /// The facts whose conjunction the condition is. `None` if it denies an `all`, or has too many alternatives.
    pub fn prenex(condition: &Expr) -> Option<Vec<Self>> {
        let mut fresh = FIRST_FRESH;
        let numbered = |Prenex { variables, fact }| {
            let position = |variable: &usize| variables.iter().position(|it| it == variable);
            fact.renamed(&position)
        };
        Some(Prenex::of(condition, &mut fresh)?.into_iter().map(numbered).collect())
    }

    fn renamed(&self, rename: &dyn Fn(&usize) -> Option<usize>) -> Self {
        let renamed = |expr: &Expr| {
            expr.mapped(&|part| if let Expr::Bound(variable) = part { rename(variable).map(Expr::Bound) } else { None })
        };
        Self {
            ranges: self.ranges.iter().map(|range| range.each_ref().map(renamed)).collect(),
            body: renamed(&self.body),
        }
    }
}

/// A fact whose variables have fresh numbers.
#[derive(Clone)]
struct Prenex {
    variables: Vec<usize>,
    fact: Fact,
}

impl Prenex {
    fn of(condition: &Expr, fresh: &mut usize) -> Option<Vec<Self>> {
        let all = match condition {
            _ if !condition.is_quantified() => {
                vec![Self { variables: Vec::new(), fact: Fact { ranges: Vec::new(), body: condition.clone() } }]
            }
            Expr::Binary(Operator::And, a, b) => [Self::of(a, fresh)?, Self::of(b, fresh)?].concat(),
            Expr::Binary(Operator::Or, a, b) => {
                let [a, b] = [Self::of(a, fresh)?, Self::of(b, fresh)?];
                itertools::iproduct!(&a, &b).map(|(a, b)| a.or(b)).collect()
            }
            Expr::All(variable, parts) if !parts[0].is_quantified() && !parts[1].is_quantified() => {
                let [low, high, body] = &**parts;
                let inner = Self::of(body, fresh)?;
                *fresh += 1;
                let own = *fresh;
                let bind = |Self { mut variables, fact }| {
                    let mut fact = Fact::renamed(&fact, &|it| (it == variable).then_some(own));
                    variables.insert(0, own);
                    fact.ranges.insert(0, [low.clone(), high.clone()]);
                    Self { variables, fact }
                };
                inner.into_iter().map(bind).collect()
            }
            _ => return None,
        };
        (all.len() <= MOST_FACTS).then_some(all)
    }

    fn or(&self, other: &Self) -> Self {
        let ranges = [&self.fact.ranges[..], &other.fact.ranges].concat();
        let body = Expr::any([self.fact.body.clone(), other.fact.body.clone()]);
        Self { variables: [&self.variables[..], &other.variables].concat(), fact: Fact { ranges, body } }
    }
}

impl Expr {
    pub fn for_all(variable: usize, low: impl Into<Self>, high: Self, body: Self) -> Self {
        Self::All(variable, Box::new([low.into(), high, body]))
    }

    pub fn is_quantified(&self) -> bool {
        self.contains(&|part| matches!(part, Self::All(..)))
    }

    pub fn table_reads(&self) -> Vec<TableRead> {
        let mut reads = Vec::new();
        self.collect_reads(&Self::Truth(true), &mut reads);
        reads
    }

    fn collect_reads(&self, condition: &Self, reads: &mut Vec<TableRead>) {
        let also = |more: Self| condition.clone().and(more);
        let parts = match self {
            Self::Binary(Operator::And, a, b) => vec![(&**a, condition.clone()), (b, also(*a.clone()))],
            Self::Binary(Operator::Or, a, b) => vec![(&**a, condition.clone()), (b, also(a.clone().negated()))],
            Self::If(test, a, b) => {
                vec![(&**test, condition.clone()), (a, also(*test.clone())), (b, also(test.clone().negated()))]
            }
            _ => self.operands().into_iter().map(|operand| (operand, condition.clone())).collect(),
        };
        if let Self::Element(table, index) = self {
            reads.push(TableRead { condition: condition.clone(), table: *table, index: *index.clone() });
        }
        parts.into_iter().for_each(|(part, condition)| part.collect_reads(&condition, reads));
    }
}
