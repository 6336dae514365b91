//! A question about some particular events, as one condition. Each event gets its own copy of a thread's symbols.

use std::cell::RefCell;

use crate::engine::digest::Digest;
use crate::engine::{Engine, Expr, Field, Operator, Question, Relation};
use crate::ir::{Builtin, Scope, Space};
use crate::summary::{self, Data, Detail, Event, Launch, Suspicion, positions};
use crate::term::{Anywhere, BitOp, Interval, Kind, Rewriter, Role, Roles, Symbol, Term, TermSet};

/// Choices with ids from here on are made by the engine.
pub const FIRST_OWN_ID: u64 = 1 << 50;

/// An event, or a stand-in that covers several.
#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub event: &'a Event,
    pub is_single: bool,
    pub copy: u8,
}

/// Whether a condition may be replaced by a weaker one or by a stronger one, where it is not known exactly.
#[derive(Clone, Copy, PartialEq)]
pub enum Leeway {
    Weaker,
    Stronger,
}

impl std::ops::Not for Leeway {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Weaker { Self::Stronger } else { Self::Weaker }
    }
}

impl Leeway {
    /// What stands for a condition of which nothing is known.
    pub fn unknown(self) -> Term {
        Term::truth(self == Self::Weaker)
    }
}

/// Makes the copies of terms, and remembers them.
#[derive(Default)]
pub struct Copies(RefCell<Vec<Rewriter<'static>>>);

pub fn copier(roles: Roles, instance: u8) -> Rewriter<'static> {
    Rewriter::new(roles, move |term| Some(Term::apply(Symbol { instance, ..term.symbol()? }, term.operands())))
}

impl Copies {
    pub fn of(&self, copy: u8, term: &Term) -> Term {
        let mut copiers = self.0.borrow_mut();
        while copiers.len() <= copy.into() {
            let instance = copiers.len() as u8;
            copiers.push(copier(Roles::PER_THREAD, instance));
        }
        if copy == 0 { term.clone() } else { copiers[usize::from(copy)].apply(term) }
    }
}

pub struct Condition {
    pub whole: Term,
    /// Without the tests on data that the question does not compare. Mostly that is enough.
    pub core: Term,
}

pub struct Formula<'a> {
    pub engine: &'a Engine,
    pub digest: &'a Digest,
    pub copies: &'a Copies,
    pub parties: &'a [Party<'a>],
    pub trusts_barriers: bool,
    /// Which one of the ways to miss a barrier is meant, if not all.
    pub way: Option<&'a Term>,
}

/// Of an expression with no binder.
pub fn uniform(expression: &Expr, launch: &Launch) -> Term {
    translate(expression, Leeway::Weaker, launch, &|_, _| 0.into())
}

fn translate(expression: &Expr, leeway: Leeway, launch: &Launch, leaf: &dyn Fn(&Expr, Leeway) -> Term) -> Term {
    let part = |expression: &Expr, leeway| translate(expression, leeway, launch, leaf);
    match expression {
        Expr::Integer(value) => (*value).into(),
        Expr::Truth(value) => Term::truth(*value),
        Expr::Parameter(id) => launch.parameters[id.index()].clone(),
        Expr::BlockSize(axis) => launch.builtin(Builtin::BlockSize(*axis)),
        Expr::GridSize(axis) => launch.builtin(Builtin::GridSize(*axis)),
        Expr::WarpSize => launch.warp_size.into(),
        Expr::Field(..) | Expr::Relation(..) => leaf(expression, leeway),
        Expr::Not(inner) => !part(inner, !leeway),
        Expr::Binary(Operator::And, a, b) => Term::all([a, b].into_iter().map(|side| part(side, leeway))),
        Expr::Binary(Operator::Or, a, b) => Term::any([a, b].into_iter().map(|side| part(side, leeway))),
        Expr::Binary(operator, a, b) => operate(*operator, &part(a, leeway), &part(b, leeway)),
        Expr::If(condition, a, b) => {
            let (may, must) = (part(condition, Leeway::Weaker), part(condition, Leeway::Stronger));
            let id = FIRST_OWN_ID + (std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, condition) >> 16);
            let either = Term::variable(Role::Choice, id, Interval::unsigned(1)).is_zero();
            let holds = if may == must { may } else { must.or(&may.and(&either)) };
            holds.select(&part(a, leeway), &part(b, leeway))
        }
    }
}

pub fn operate(operator: Operator, a: &Term, b: &Term) -> Term {
    let bitwise = |op| a.wrap(64).bitwise(op, &b.wrap(64));
    match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => b.is_zero().select(&0.into(), &a.truncated_div(b, &Anywhere)),
        Operator::Rem => b.is_zero().select(a, &a.truncated_rem(b, &Anywhere)),
        Operator::ShiftLeft => a * b.pow2(),
        Operator::ShiftRight => a.div(&b.pow2()),
        Operator::BitAnd => bitwise(BitOp::And),
        Operator::BitOr => bitwise(BitOp::Or),
        Operator::BitXor => bitwise(BitOp::Xor),
        Operator::Equal => a.equals(b),
        Operator::Less => a.below(b),
        Operator::LessEqual => a.at_most(b),
        Operator::And => a.and(b),
        Operator::Or => a.or(b),
    }
}

impl Formula<'_> {
    /// It holds if there are such events, and perhaps otherwise.
    pub fn of(&self, question: &Question) -> Condition {
        let launch = &self.engine.launch;
        let leaf = |expression: &Expr, leeway| match *expression {
            Expr::Field(binder, field) => self.field(binder, field, leeway),
            Expr::Relation(relation, a, b) => self.relation(relation, self.parties[a], self.parties[b], leeway),
            _ => 0.into(),
        };
        // Most tuples fail at once, on their buffers or their phases.
        let mut conjuncts = question.condition.conjuncts();
        conjuncts.sort_by_key(|conjunct| !matches!(conjunct, Expr::Relation(Relation::SameMemory, ..) | Expr::Not(_)));
        let asked = Term::all(conjuncts.into_iter().map(|conjunct| translate(conjunct, Leeway::Weaker, launch, &leaf)));
        let exist = self
            .parties
            .iter()
            .flat_map(|party| [&party.event.guard, &launch.id_facts()].map(|term| self.own(*party, term)));
        let whole = Term::all([asked.clone()].into_iter().chain(exist).chain([launch.facts.clone()]));
        let whole = match whole.mentions(Role::Base) {
            true => whole.and(&summary::null_facts(&whole, launch, &self.engine.kernel.interface)),
            false => whole,
        };
        let data = Roles::of(&[Role::Load, Role::Function, Role::Choice]);
        let compared = asked
            .conjuncts()
            .iter()
            .filter(|it| it.kind() != Kind::Not)
            .flat_map(|it| it.symbols(data))
            .collect::<TermSet>();
        let is_central = |conjunct: &&Term| {
            asked.conjuncts().binary_search(conjunct).is_ok()
                || conjunct.symbols(data).iter().all(|it| compared.contains(it))
        };
        Condition {
            core: if whole.mentions(data) {
                Term::all(whole.conjuncts().iter().filter(is_central).cloned())
            } else {
                whole.clone()
            },
            whole,
        }
    }

    pub fn own(&self, party: Party, term: &Term) -> Term {
        self.copies.of(party.copy, term)
    }

    fn field(&self, binder: usize, field: Field, leeway: Leeway) -> Term {
        let (party, launch, interface) = (self.parties[binder], &self.engine.launch, &self.engine.kernel.interface);
        let (event, touch) = (party.event, party.event.touch());
        let buffer = touch.and_then(|touch| touch.buffer);
        let size = buffer
            .and_then(|buffer| self.digest.sizes[buffer.index()].as_ref())
            .filter(|_| touch.is_some_and(|it| it.texel.is_none()));
        let number = |value: usize| Some(Term::from(value as i128));
        let unknown = || {
            let id = FIRST_OWN_ID + (std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, field) >> 16);
            Some(Term::variable(Role::Choice, id, Interval::signed(64)))
        };
        let suspicion = touch.map_or(Suspicion::None, |touch| touch.suspicion);
        let term = match field {
            Field::Sized if suspicion == Suspicion::SizedBuffer => return leeway.unknown(),
            Field::Buffer | Field::Space | Field::Offset | Field::Index | Field::Extent
                if suspicion > Suspicion::None =>
            {
                unknown()
            }
            Field::Value | Field::Line | Field::Site | Field::Counter(_) | Field::Element if !party.is_single => {
                unknown()
            }
            Field::ThreadId(axis) => Some(launch.builtin(Builtin::ThreadId(axis))),
            Field::BlockId(axis) => Some(launch.builtin(Builtin::BlockId(axis))),
            Field::Lane => Some(launch.builtin(Builtin::Lane)),
            Field::Warp => Some(launch.builtin(Builtin::Warp)),
            Field::Buffer => touch.map(|_| buffer.map_or(-1, |buffer| buffer.index() as i128).into()),
            Field::Space => touch
                .and_then(|_| number(buffer.map_or(Space::Global, |buffer| interface.buffer(buffer).space) as usize)),
            Field::Offset => touch.map(|touch| touch.offset.clone()),
            Field::Address => touch.map(|touch| &touch.offset + buffer.map_or(0.into(), |buffer| self.base(buffer))),
            Field::Size => touch.map(|touch| touch.size.clone()),
            Field::Index => touch.map(|touch| {
                touch.offset.div(&i128::from(buffer.map_or(1, |it| interface.buffer(it).element_bytes())).into())
            }),
            Field::Value => touch.and_then(|touch| {
                let Data::Scalars(scalars) = &touch.data else { return unknown() };
                let (value, bytes) = &scalars[0];
                Some(touch.is_defined.select(value, &unknown()?.wrap(8 * *bytes as u32)))
            }),
            Field::Coordinate(index) => touch.and_then(|touch| touch.texel.as_ref()?.get(index).cloned()),
            Field::Line => number(self.engine.sites[event.site.index()].1.line as usize),
            Field::Site => number(event.site.index()),
            Field::Counter(depth) => event.counters.get(depth).cloned(),
            Field::Element => event.element.clone(),
            Field::Scope => match &event.detail {
                Detail::Barrier(meeting) => number(meeting.scope as usize),
                _ => touch.and_then(|touch| number(touch.atomic? as usize)),
            },
            Field::Extent => size.cloned(),
            Field::Sized => Some(Term::truth(size.is_some())),
            Field::Writes => {
                touch.map(|touch| Term::truth(touch.writes && (leeway == Leeway::Weaker || !touch.may_only_read)))
            }
            Field::Atomic => touch.map(|touch| Term::truth(touch.atomic.is_some())),
            Field::Asynchronous => touch.map(|touch| Term::truth(touch.ending.is_some())),
            Field::Missed if leeway == Leeway::Stronger => None,
            Field::Missed => return self.way.cloned().unwrap_or_else(|| Term::any(self.ways_to_miss(party))),
            Field::Fails => {
                if let Detail::Assert { fails } = &event.detail {
                    Some(fails.clone())
                } else {
                    None
                }
            }
        };
        term.map_or(0.into(), |term| self.own(party, &term))
    }

    /// Beside a pointer of unknown origin, memory with addresses of its own may lie anywhere.
    fn base(&self, buffer: crate::ir::BufferId) -> Term {
        let interface = &self.engine.kernel.interface;
        let has_stray =
            self.parties.iter().any(|party| party.event.touch().is_some_and(|touch| touch.buffer.is_none()));
        match interface.buffer(buffer).space {
            Space::Shared if has_stray => {
                Term::variable(Role::Extent, FIRST_OWN_ID + buffer.index() as u64, Interval::signed(66))
            }
            _ => summary::base(interface, buffer),
        }
    }

    fn relation(&self, relation: Relation, a: Party, b: Party, leeway: Leeway) -> Term {
        match relation {
            Relation::Together(Scope::Thread) => self.same_thread(a, b, leeway),
            Relation::Together(scope) => self.together(scope, a, b),
            Relation::SameMemory => self.same_memory(a, b, leeway),
            Relation::Ordered => self.ordered(a, b, leeway),
            Relation::SameInstance => self.same_instance(a, b, leeway),
            Relation::SameValue if leeway == Leeway::Stronger && a.is_single && b.is_single => self.same_value(a, b),
            Relation::SameValue => leeway.unknown(),
        }
    }

    pub fn agree<'t>(
        &self,
        (a, own): (Party, impl IntoIterator<Item = &'t Term>),
        (b, theirs): (Party, impl IntoIterator<Item = &'t Term>),
    ) -> Term {
        Term::all(own.into_iter().zip(theirs).map(|(own, theirs)| self.own(a, own).equals(&self.own(b, theirs))))
    }

    pub fn together(&self, scope: Scope, a: Party, b: Party) -> Term {
        let group = self.engine.launch.group(scope);
        self.agree((a, &group), (b, &group))
    }

    /// Where a block is one program, the elements of one store count as different threads.
    pub fn same_thread(&self, a: Party, b: Party, leeway: Leeway) -> Term {
        let stores =
            |party: Party| party.event.element.is_some() && party.event.touch().is_some_and(|touch| touch.writes);
        let together = self.together(Scope::Thread, a, b);
        if !(self.engine.kernel.interface.launch.programs && stores(a) && stores(b)) {
            return together;
        }
        let same_element = if a.is_single && b.is_single {
            self.agree((a, &a.event.element), (b, &b.event.element))
        } else {
            leeway.unknown()
        };
        together.and(&self.same_instance(a, b, !leeway).implies(&same_element))
    }

    pub fn same_instance(&self, a: Party, b: Party, leeway: Leeway) -> Term {
        match (a.is_single && b.is_single, a.event.site == b.event.site) {
            (false, _) => leeway.unknown(),
            (true, false) => Term::truth(false),
            (true, true) => self.agree((a, &a.event.counters), (b, &b.event.counters)),
        }
    }

    fn same_memory(&self, a: Party, b: Party, leeway: Leeway) -> Term {
        let (Some(own), Some(theirs)) = (a.event.touch(), b.event.touch()) else { return Term::truth(false) };
        let (interface, launch) = (&self.engine.kernel.interface, &self.engine.launch);
        match (own.buffer, theirs.buffer) {
            (Some(buffer), Some(other)) if buffer != other => {
                let is_passed = interface.is_parameter(buffer) || interface.is_parameter(other);
                Term::truth(is_passed && launch.aliases(interface, buffer) && launch.aliases(interface, other))
            }
            (Some(buffer), Some(_)) => match interface.buffer(buffer).space {
                Space::Private => self.together(Scope::Thread, a, b),
                Space::Shared if own.rank.is_none() && theirs.rank.is_none() => self.together(Scope::Block, a, b),
                Space::Shared => {
                    let [own, theirs] = [own, theirs].map(|touch| touch.rank.clone().unwrap_or_else(|| launch.rank()));
                    self.together(Scope::Cluster, a, b).and(&self.agree((a, [&own]), (b, [&theirs])))
                }
                _ => self.agree((a, own.texel.iter().flatten()), (b, theirs.texel.iter().flatten())),
            },
            // Bytes that are written are reached through a restrict pointer either always or never.
            (Some(buffer), None) | (None, Some(buffer))
                if interface.buffer(buffer).restrict
                    && !self.digest.summary.is_lost[buffer.index()]
                    && (own.writes || theirs.writes) =>
            {
                Term::truth(false)
            }
            (Some(buffer), None) | (None, Some(buffer))
                if own.texel.is_some() != theirs.texel.is_some()
                    || interface.buffer(buffer).space == Space::Private =>
            {
                self.together(Scope::Thread, a, b).and(&leeway.unknown())
            }
            _ => leeway.unknown(),
        }
    }

    /// A condition under which two plain stores agree wherever they overlap.
    fn same_value(&self, a: Party, b: Party) -> Term {
        let [a, b] = [a, b].map(|party| party.event.mapped(&mut |term| self.own(party, term)));
        let (Some(a), Some(b)) = (a.touch(), b.touch()) else { return Term::truth(false) };
        let is_store = |touch: &summary::Touch| touch.writes && !touch.reads;
        if !is_store(a) || !is_store(b) || a.buffer != b.buffer {
            return Term::truth(false);
        }
        let (a, b) = if matches!(a.data, Data::Scalars(_)) { (a, b) } else { (b, a) };
        match (&a.data, &b.data) {
            (Data::Scalars(scalars), other) => Term::all(positions(scalars).map(|(position, value, bytes)| {
                let start = &a.offset + position - &b.offset;
                let end = &start + i128::from(bytes);
                let is_inside = start.non_negative().and(&end.at_most(&b.size));
                let meets = (&end - 1).non_negative().and(&start.below(&b.size));
                meets.implies(&is_inside.and(&other.holds(&start, bytes, value)))
            })),
            (Data::Fill(own), Data::Fill(theirs)) => own.equals(theirs),
            (Data::Copy(buffer, own), Data::Copy(other, theirs)) if buffer == other => {
                (own - &a.offset).equals(&(theirs - &b.offset))
            }
            _ => Term::truth(false),
        }
    }
}
