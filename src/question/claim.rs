//! Claims about what a launch must do: for all values of some variables, an event happens or memory ends a certain way.
//!
//! A [`super::Question`] is settled by one run that has its events. A claim is broken only by a whole run that lacks them.

use super::{Binder, Expr, Operator, Question, Table};

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Outermost first.
    pub variables: Vec<ClaimedVariable>,
    /// The claim says nothing where this is false.
    pub premise: Expr,
    pub demand: Demand,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClaimedVariable {
    pub number: usize,
    pub name: String,
    /// It leaves out its end.
    pub range: [Expr; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Demand {
    Holds(Expr),
    Happens(Existential),
}

/// Some event of the binder, which has the index 0, satisfies the condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Existential {
    pub binder: Binder,
    /// And no other does.
    pub is_unique: bool,
    pub condition: Expr,
}

impl Claim {
    /// The claims whose conjunction the condition is. `None` if it nests its quantifiers in a way that is not offered.
    pub fn all_of(condition: &Expr, name_of: &dyn Fn(usize) -> String) -> Option<Vec<Self>> {
        let bare = |demand| vec![Self { variables: Vec::new(), premise: Expr::Truth(true), demand }];
        match condition {
            _ if !has_quantifier(condition) => Some(match condition {
                Expr::Binary(Operator::Or, unless, claim) if !unless.reads_final() => {
                    Self::unless(unless, bare(Demand::Holds((**claim).clone())))
                }
                _ => bare(Demand::Holds(condition.clone())),
            }),
            Expr::Exists(inner) => is_plain(&inner.condition).then(|| bare(Demand::Happens((**inner).clone()))),
            Expr::Binary(Operator::And, a, b) => Some([Self::all_of(a, name_of)?, Self::all_of(b, name_of)?].concat()),
            Expr::Binary(Operator::Or, a, b) => {
                let (unless, claim) = if is_plain(a) { (a, b) } else { (b, a) };
                Some(Self::unless(unless, is_plain(unless).then(|| Self::all_of(claim, name_of))??))
            }
            Expr::All(number, parts) => {
                let [low, high, body] = &**parts;
                let variable =
                    ClaimedVariable { number: *number, name: name_of(*number), range: [low.clone(), high.clone()] };
                let mut claims = (is_plain(low) && is_plain(high)).then(|| Self::all_of(body, name_of))??;
                claims.iter_mut().for_each(|claim| claim.variables.insert(0, variable.clone()));
                Some(claims)
            }
            _ => None,
        }
    }

    fn unless(excuse: &Expr, claims: Vec<Self>) -> Vec<Self> {
        claims
            .into_iter()
            .map(|claim| Self { premise: excuse.clone().negated().and(claim.premise.clone()), ..claim })
            .collect()
    }

    /// That the variables are in their ranges, and the premise holds.
    pub fn applies(&self) -> Expr {
        let in_range = self.variables.iter().flat_map(|ClaimedVariable { number, range: [low, high], .. }| {
            [
                Expr::binary(Operator::LessEqual, low.clone(), Expr::Bound(*number)),
                Expr::less(Expr::Bound(*number), high.clone()),
            ]
        });
        Expr::all(in_range).and(self.premise.clone())
    }
}

impl Existential {
    /// Its witnesses are the events that it asks for.
    pub fn question(&self) -> Question {
        Question { binders: vec![self.binder.clone()], condition: self.condition.clone() }
    }
}

impl Expr {
    /// Each `final table[index]` that is not under a sum.
    pub fn final_reads(&self) -> Vec<(Table, &Self)> {
        match self {
            Self::Final(table, index) => vec![(*table, index)],
            Self::Sum(..) => Vec::new(),
            _ => self.operands().into_iter().flat_map(Self::final_reads).collect(),
        }
    }

    pub fn reads_final(&self) -> bool {
        self.contains(&|part| matches!(part, Self::Final(..)))
    }
}

fn has_quantifier(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part, Expr::All(..) | Expr::Exists(_)))
}

/// It is decided before the launch begins, or by one event.
fn is_plain(expr: &Expr) -> bool {
    !has_quantifier(expr) && !expr.reads_final()
}
