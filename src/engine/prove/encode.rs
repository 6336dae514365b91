//! A question about some particular events, as a formula.
//!
//! Claim: if threads execute events that these cover, and those satisfy the question, one of the formulas has a
//! solution. Guards hold of whatever is executed, and each leaf of the condition errs only in the direction that
//! `question::evaluate` asks for.

use std::cell::Cell;

use super::Shortcut;
use super::memory::{same_memory, same_value};
use crate::ir::{BufferId, Builtin, Flaw, ParameterId, Scope, Space};
use crate::launch::read_as;
use crate::question::{
    Approximation, Classified, Environment, EventView, Expr, Field, Question, Relation, Table, evaluate, read_field,
};
use crate::summary::{self, Data, Detail, EventInstance, Instantiation, LemmaSet, LostProvenance, Writers};
use crate::term::{Interval, Role, Roles, SymbolName, Term, TermKind, TermSet};

pub struct Encoded {
    pub whole: Term,
    /// Some of its conjuncts: of a launch by a host, all but those that seem to have no bearing on it.
    pub relevant: Term,
    /// Some of those: all but the tests on data that the question does not compare. Mostly that is enough.
    pub core: Term,
}

pub struct Encoder<'a> {
    of: &'a Instantiation<'a>,
    instances: &'a [EventInstance<'a>],
    granted: LemmaSet,
    /// Those of a claim, each by its number.
    variables: &'a [(usize, Term)],
    shortcut: Option<&'a Shortcut>,
    used: Cell<LemmaSet>,

    /// The one way to miss a barrier or to fail a watch that this formula is about, if it is not about all.
    way_to_miss: Option<Term>,
}

/// An event in the summary's own symbols, before they are given to its thread.
struct SymbolicEvent<'a> {
    instance: EventInstance<'a>,
    /// The tuple has an access of unknown provenance.
    is_beside_unknown_provenance: bool,
    /// Stands for a value that is not known.
    any_value: &'a dyn Fn() -> Term,
}

/// Also gives those of the granted lemmas that the formulas use.
pub fn encode<'a>(
    question: &Question,
    encoder: Encoder<'a>,
    shortcut: Option<&'a Shortcut>,
    writers: &mut Writers,
) -> (Vec<Encoded>, LemmaSet) {
    let asks_for = |field: Field| question.condition.conjuncts().contains(&&Expr::Field(0, field));
    let ways = match encoder.instances {
        [only] if asks_for(Field::Missed) && shortcut.is_some_and(|it| !it.may_be_missed(*only)) => Vec::new(),
        [only] if asks_for(Field::Fails) && shortcut.is_some_and(|it| !it.may_fail(*only)) => Vec::new(),
        [barrier] if asks_for(Field::Missed) => summary::ways_to_miss(*barrier).into_iter().map(Some).collect(),
        [user] if question.is_about_misuse() => summary::ways_to_misuse(*user).into_iter().map(Some).collect(),
        _ => vec![None],
    };
    let mut encoder = Encoder { shortcut, ..encoder };
    let formulas = ways.into_iter().flat_map(|way| {
        encoder.way_to_miss = way;
        encoder.formulas(&question.condition, writers)
    });
    (formulas.collect(), encoder.used.get())
}

/// The formula, and what is known of the bases, the functions and the elements in it.
pub fn with_background(of: &Instantiation, formula: &Term) -> Term {
    let mut whole = formula.clone();
    if whole.mentions(Role::Base) {
        whole = whole.and(&summary::alias_facts(&whole, of.launch, &of.kernel.interface));
        whole = whole.and(&summary::null_facts(&whole, of.launch, &of.kernel.interface));
    }
    of.launch.with_memory_facts(&whole.and(&summary::monotonicity(&whole)))
}

impl<'a> Encoder<'a> {
    pub fn new(
        of: &'a Instantiation<'a>,
        instances: &'a [EventInstance<'a>],
        granted: LemmaSet,
        variables: &'a [(usize, Term)],
    ) -> Self {
        Self { of, instances, granted, variables, shortcut: None, used: Cell::default(), way_to_miss: None }
    }

    /// That the threads execute their events, in a launch that is in question.
    pub fn executed(&self) -> Term {
        let launch = self.of.launch;
        let executed = self.instances.iter().flat_map(|it| [it.own(&it.event.guard), it.own(&launch.id_facts())]);
        Term::all(executed.chain([launch.facts.clone()]))
    }

    pub fn lemmas_used(&self) -> LemmaSet {
        self.used.get()
    }

    fn formulas(&self, condition: &Expr, writers: &mut Writers) -> Vec<Encoded> {
        let launch = self.of.launch;
        // Most tuples fail at once, on their buffers or their barriers.
        let mut conjuncts = condition.conjuncts();
        conjuncts.sort_by_key(|conjunct| !matches!(conjunct, Expr::Relation(Relation::SameMemory, ..) | Expr::Not(_)));
        let asked = conjuncts.into_iter().map(|conjunct| evaluate(conjunct, Approximation::Over, self));
        let asked = Term::all(
            asked.chain(self.way_to_miss.clone()).chain(self.shortcut.map(|it| it.condition(self.instances))),
        );
        if asked.is_false() {
            return Vec::new();
        }
        let formula = asked.and(&self.executed());
        if writers.bears_on(&formula) || condition.contains(&|part| matches!(part, Expr::Sum(..))) {
            let whole = writers.cases(&formula).into_iter().map(|case| with_background(self.of, &case));
            return whole.map(|whole| Encoded { core: whole.clone(), relevant: whole.clone(), whole }).collect();
        }
        let whole = with_background(self.of, &formula);
        let relevant = if launch.is_from_host {
            without_idle_limits(&launch.without_idle_facts(&whole), &asked)
        } else {
            whole.clone()
        };
        vec![Encoded { core: core(&relevant, &asked), relevant, whole }]
    }
}

/// That a product does not overflow is seldom of use, unless something wraps or the question is about such limits.
fn without_idle_limits(formula: &Term, asked: &Term) -> Term {
    let is_huge = |value: i128| value.abs() >= 1 << 30;
    let needs_them = asked.has_part(|it| is_huge(it.constant_term()) || it.modulus().is_some_and(is_huge));
    let is_limit = |test: &Term| test.kind() == TermKind::NonNegative && is_huge(test.operands()[0].constant_term());
    Term::all(formula.conjuncts().iter().filter(|test| needs_them || !is_limit(test)).cloned())
}

fn core(whole: &Term, asked: &Term) -> Term {
    if !whole.mentions(Roles::DATA) {
        return whole.clone();
    }
    let comparisons = asked.conjuncts().iter().filter(|conjunct| conjunct.kind() != TermKind::Not);
    let compared: TermSet = comparisons.flat_map(|comparison| comparison.symbols(Roles::DATA)).collect();
    let is_central = |conjunct: &&Term| {
        asked.conjuncts().binary_search(conjunct).is_ok()
            || conjunct.symbols(Roles::DATA).iter().all(|it| compared.contains(it))
    };
    Term::all(whole.conjuncts().iter().filter(is_central).cloned())
}

impl Environment for Encoder<'_> {
    type Number = Term;

    fn parameter(&self, id: ParameterId) -> Term {
        self.of.launch.parameter(id)
    }

    fn uniform(&self, builtin: Builtin) -> Term {
        self.of.launch.builtin(builtin)
    }

    fn element(&self, table: Table, index: &Term) -> Term {
        self.of.launch.element(table, index)
    }

    fn bound(&self, number: usize) -> Term {
        self.variables.iter().find(|(own, _)| *own == number).expect("a claim lists its variables").1.clone()
    }

    fn final_element(&self, table: Table, index: &Term) -> Term {
        let offset = index * i128::from(table.bytes);
        let contents = self.of.summary.final_contents(self.of, table.buffer, table.bytes, &offset);
        let untraced = || {
            let any = self.of.variable_for(Expr::Final(table, Box::new(0.into())), Interval::signed(64));
            Term::apply(any.symbol().expect("it is a variable"), std::slice::from_ref(&offset))
        };
        read_as(table, &contents.unwrap_or_else(untraced))
    }

    fn unevaluated(&self, part: &Expr) -> Term {
        self.of.variable_for(part.clone(), Interval::ALL)
    }

    fn field(&self, binder: usize, field: Field, approximation: Approximation) -> Term {
        let instance = self.instances[binder];
        let access = instance.event.access();
        let lost = access.map_or(LostProvenance::None, |access| access.lost);
        // Giving it to the event's thread makes it that binder's own.
        let any_value = || self.of.variable_for(Expr::Field(0, field), Interval::signed(64));
        let term = match field {
            Field::Missed if approximation == Approximation::Under => return Term::truth(false),
            Field::Missed => {
                return self.way_to_miss.clone().unwrap_or_else(|| Term::any(summary::ways_to_miss(instance)));
            }
            Field::Sized if lost == LostProvenance::SizedBuffer => return approximation.unknown(),
            Field::Writes if access.is_some_and(|access| access.may_only_read()) => return approximation.unknown(),
            Field::Buffer | Field::Space | Field::Offset | Field::Index | Field::Extent
                if lost != LostProvenance::None =>
            {
                any_value()
            }
            Field::Alignment if lost != LostProvenance::None => {
                let needed = access.map_or(1.into(), |access| access.alignment.clone());
                any_value().is_zero().select(&1.into(), &needed)
            }
            Field::Value | Field::Line | Field::Site | Field::Counter(_) | Field::Element if instance.event.is_hull => {
                any_value()
            }
            _ => {
                let mut accesses = self.instances.iter().filter_map(|it| it.event.access());
                let is_beside_unknown_provenance = accesses.any(|access| access.buffer.is_none());
                let event = SymbolicEvent { instance, is_beside_unknown_provenance, any_value: &any_value };
                read_field(&event, field, self.of.kernel)
            }
        };
        instance.own(&term)
    }

    fn relation(&self, relation: Relation, a: usize, b: usize, approximation: Approximation) -> Term {
        let a = self.instances[a];
        let b = self.instances[b];
        match relation {
            Relation::Together(Scope::Thread) => a.same_thread(b, approximation),
            Relation::Together(scope) => a.together(scope, b),
            Relation::SameMemory => same_memory(a, b, approximation),
            Relation::SameInstance => a.same_instance(b, approximation),
            Relation::SameValue if approximation == Approximation::Under => same_value(a, b),
            Relation::SameValue => approximation.unknown(),
            Relation::Ordered => {
                let (ordered, used) = summary::ordered(a, b, approximation, self.granted);
                let hands_over =
                    approximation == Approximation::Under && self.instances.len() == 2 && !ordered.is_true();
                let (handed, more) = if hands_over {
                    summary::handed_over(a, b, self.granted)
                } else {
                    (Term::truth(false), LemmaSet::NONE)
                };
                self.used.set(self.used.get() | used | more);

                ordered.or(&handed)
            }
        }
    }

    /// Between what must hold and what may, a free variable decides.
    fn exact_condition(&self, condition: &Expr) -> Term {
        let may = evaluate(condition, Approximation::Over, self);
        let must = evaluate(condition, Approximation::Under, self);
        if may == must {
            return may;
        }
        must.or(&may.and(&self.of.variable_for(condition.clone(), Interval::unsigned(1)).is_zero()))
    }
}

impl EventView for SymbolicEvent<'_> {
    type Number = Term;

    fn classified(&self) -> &impl Classified {
        self.instance.event
    }

    fn builtin(&self, builtin: Builtin) -> Term {
        self.instance.of.launch.builtin(builtin)
    }

    fn offset(&self) -> Option<Term> {
        Some(self.instance.event.access()?.offset.clone())
    }

    fn size(&self) -> Option<Term> {
        Some(self.instance.event.access()?.footprint.size())
    }

    /// Beside a pointer of unknown provenance, memory with addresses of its own may lie anywhere.
    fn base(&self, buffer: BufferId) -> Term {
        let interface = &self.instance.of.kernel.interface;
        match interface.buffer(buffer).space {
            Space::Shared if self.is_beside_unknown_provenance => {
                Term::variable(SymbolName::GenericBase(buffer), Interval::signed(66))
            }
            _ => summary::placed_base(self.instance.of.launch, interface, buffer),
        }
    }

    fn extent(&self) -> Option<Term> {
        let access = self.instance.event.access().filter(|access| access.footprint.texel().is_none())?;
        self.instance.of.summary.sizes[access.buffer?.index()].clone()
    }

    fn value(&self) -> Option<Term> {
        let access = self.instance.event.access()?;
        let Data::Scalars(scalars) = &access.data else { return Some((self.any_value)()) };
        let (value, bytes) = &scalars[0];
        Some(access.is_defined.select(value, &(self.any_value)().wrap(8 * *bytes as u32)))
    }

    fn coordinate(&self, index: usize) -> Option<Term> {
        self.instance.event.access()?.footprint.texel()?.get(index).cloned()
    }

    fn iteration(&self, depth: usize) -> Option<Term> {
        self.instance.event.iterations.get(depth).cloned()
    }

    fn element(&self) -> Option<Term> {
        self.instance.event.element.clone()
    }

    fn is_missed(&self) -> Option<Term> {
        unreachable!("it speaks of a second thread, so the encoder answers for it")
    }

    fn fails(&self) -> Option<Term> {
        if let Detail::Assert { fails } = &self.instance.event.detail { Some(fails.clone()) } else { None }
    }

    fn alignment(&self) -> Option<Term> {
        let access = self.instance.event.access()?;
        let is_placed = access.buffer.is_some() && access.footprint.texel().is_none();
        Some(if is_placed { access.alignment.clone() } else { 1.into() })
    }

    fn flaw(&self) -> Option<Flaw> {
        None
    }
}
