//! How large a buffer must be: guards and ranges turn the end of each access into a bound with no thread in it.

use itertools::Itertools;

use crate::engine::cases::as_expression;
use crate::engine::decide::{Decision, Depth};
use crate::engine::digest::USUAL;
use crate::engine::{Binder, Class, Doubt, Engine, Expr, Field, Operator, Question};
use crate::ir::BufferId;
use crate::solve::{Effort, Knowledge, Solver};
use crate::term::{Bounds, Kind, Role, Roles, Term, TermMap};
use crate::time::Limits;

const LAUNCH: Roles = Roles::of(&[Role::BlockSize, Role::GridSize, Role::Parameter]);
const HELP: &str = "assume bounds on the parameters";
const MOST_BOUNDS: usize = 400;
/// The values at which two bounds are compared: sizes of a block and of the grid, and parameters.
const TYPICAL: [i128; 3] = [256, 1 << 16, 1000];

fn is_uniform(term: &Term) -> bool {
    term.symbols(Roles::ALL).iter().all(|symbol| symbol.role().is_some_and(|role| LAUNCH.meets(role.into())))
}

fn typical(term: &Term) -> i128 {
    let value = |symbol: &Term, _: &[i128]| {
        let index = [Role::BlockSize, Role::GridSize].iter().position(|role| symbol.role() == Some(*role));
        TYPICAL[index.unwrap_or(2)].clamp(symbol.range().low, symbol.range().high)
    };
    term.evaluate(&value).unwrap_or(i128::MAX)
}

/// The least upper bound found, by adding multiples of facts until nothing that varies is left.
fn upper_bound(term: &Term, knowledge: &Knowledge) -> Option<Term> {
    let (mut open, mut bounds) = (std::collections::VecDeque::from([term.clone()]), Vec::new());
    for _ in 0..MOST_BOUNDS {
        let Some(term) = open.pop_front() else { break };
        let varying = term
            .parts()
            .filter(|(part, _)| !is_uniform(part))
            .max_by_key(|(part, scale)| (part.factors().len(), scale.abs()));
        let Some((part, scale)) = varying else {
            bounds.push(term);
            continue;
        };
        for atom in part.factors().iter().filter(|atom| !is_uniform(atom)) {
            let range = knowledge.range(atom);
            let own = [range.lower_bound().map(|low| atom - low), range.upper_bound().map(|high| -atom + high)];
            for fact in knowledge
                .facts()
                .iter()
                .cloned()
                .chain(knowledge.intrinsic_facts(atom))
                .chain(own.into_iter().flatten())
            {
                let multiples =
                    fact.parts().filter(|(piece, unit)| piece.factors().contains(atom) && scale % unit == 0);
                let mut multiples = multiples.filter_map(|(piece, unit)| Some(part.without(piece)? * (-scale / unit)));
                open.extend(multiples.find(|times| knowledge.range(times).low >= 0).map(|times| &term + &fact * times));
            }
        }
    }
    bounds.into_iter().min_by_key(|bound| (typical(bound), bound.parts().len()))
}

/// Of a term over the launch and the parameters.
fn expression(term: &Term) -> Option<Expr> {
    let operands = || term.operands().iter().map(expression).collect::<Option<Vec<_>>>();
    let fold = |operator| operands()?.into_iter().reduce(|a, b| Expr::binary(operator, a, b));
    match term.kind() {
        Kind::Symbol(_) => as_expression(term),
        Kind::Product => fold(Operator::Mul),
        Kind::Div => fold(Operator::Div),
        Kind::Mod => fold(Operator::Rem),
        Kind::Pow2 => Some(Expr::binary(Operator::ShiftLeft, Expr::Integer(1), operands()?.pop()?)),
        Kind::Min => operands()?.into_iter().reduce(|a, b| chosen(b.clone(), a.clone(), a, b)),
        Kind::Sum(constant) => {
            let one = Term::from(1);
            let parts = term
                .parts()
                .chain([(&one, constant)])
                .filter(|(_, scale)| *scale != 0)
                .sorted_by_key(|(part, scale)| (*scale < 0, std::cmp::Reverse(part.atoms().count())));
            let mut sum = None;
            for (part, scale) in parts {
                let times = if sum.is_some() { scale.abs() } else { scale };
                let product = match (part.is_true(), times) {
                    (true, _) => Expr::Integer(times),
                    (false, 1) => expression(part)?,
                    _ => Expr::binary(Operator::Mul, Expr::Integer(times), expression(part)?),
                };
                sum = Some(sum.map_or(product.clone(), |sum| {
                    Expr::binary(if scale < 0 { Operator::Sub } else { Operator::Add }, sum, product)
                }));
            }
            sum.or(Some(Expr::Integer(0)))
        }
        _ => None,
    }
}

/// `b < a ? otherwise : then`, written so that it picks `then` on a tie.
fn chosen(b: Expr, a: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::If(Box::new(Expr::binary(Operator::Less, b, a)), Box::new(otherwise), Box::new(then))
}

impl Engine {
    /// A size in bytes, over the parameters and the launch, that is proved to hold every access to the buffer.
    pub fn required_size(&self, buffer: BufferId, limits: &Limits) -> Result<Expr, Doubt> {
        let digest = self.digest(USUAL, limits).ok_or_else(Doubt::out_of_time)?;
        let premises = self.launch.premises();
        let mut ends = Vec::new();
        for (event, touch) in digest
            .summary
            .events
            .iter()
            .filter_map(|event| Some((event, event.touch().filter(|it| it.buffer == Some(buffer))?)))
        {
            let known = premises.and(&event.guard);
            let Some(knowledge) = Knowledge::new(known.conjuncts()) else { continue };
            let end = knowledge.simplify(&(&touch.offset + &touch.size), &mut TermMap::default());
            let Some(bound) = upper_bound(&end, &knowledge).filter(|bound| expression(bound).is_some()) else {
                return Err(Doubt::new("no bound on this access was found", HELP).at(&self.sites[event.site.index()].1));
            };
            ends.push((bound, end, known));
        }
        ends.sort_by_key(|(bound, ..)| std::cmp::Reverse(typical(bound)));
        let (solver, mut needed) = (Solver { limits, effort: Effort::Algebra }, Vec::<Term>::new());
        for (bound, end, known) in ends {
            if !needed.iter().any(|size| solver.solve(&known.and(&size.below(&end))).is_impossible())
                && !needed.contains(&bound)
            {
                needed.push(bound);
            }
        }
        let size = needed
            .iter()
            .filter_map(expression)
            .reduce(|a, b| chosen(a.clone(), b.clone(), a, b))
            .unwrap_or(Expr::Integer(0));
        let (offset, length) = (Expr::Field(0, Field::Offset), Expr::Field(0, Field::Size));
        let before = Expr::binary(Operator::Less, offset.clone(), Expr::Integer(0));
        let beyond = Expr::binary(Operator::Less, size.clone(), Expr::binary(Operator::Add, offset, length));
        let binders = vec![Binder { buffers: Some(vec![buffer]), ..Binder::of(Class::Access) }];
        let question = Question { binders, condition: Expr::binary(Operator::Or, before, beyond) };
        match &*self.settle(&question, Depth::Thorough, 1, limits) {
            Decision::Proved(_) => Ok(size),
            Decision::Unknown(doubt) => Err(doubt.clone()),
            Decision::Found(sightings) => {
                let witness = self.witness(&sightings[0], &question);
                let is_before = witness.events[0].memory.as_ref().is_some_and(|memory| memory.offset < 0);
                let reason = if is_before {
                    "an access can fall before the buffer's start, so no size is enough"
                } else {
                    "no bound was found"
                };
                let doubt = Doubt::new(reason, HELP).at(&witness.events[0].location);
                Err(Doubt { candidate: Some(Box::new(witness)), ..doubt })
            }
        }
    }
}
