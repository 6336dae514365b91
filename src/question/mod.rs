//! What can be asked of a kernel: are there executed events, one per binder, that satisfy a condition?
//!
//! Every query and every standard check comes down to a [`Question`], or else to a [`Claim`].
//! A condition has one meaning, in `evaluate`, which the prover reads over terms and replay's judge over numbers.

mod claim;
mod evaluate;
mod expr;
mod fact;
mod number;
mod print;
mod spell;

pub use claim::{Claim, ClaimedVariable, Demand, Existential};
pub use evaluate::{Approximation, Classified, Environment, EventView, evaluate, read_field};
pub use expr::{Expr, Field, Operator, Relation};
pub use fact::{Fact, Table, TableRead, WHOLE_TABLE};
pub use number::Known;
pub use print::{ARITHMETIC, print, quote};
pub use spell::{Vocabulary, spell_condition, spell_number};

use crate::ir::{BufferId, Flaw, Flaws, Interface, Site, SiteKind, Space};
use crate::model::Kernel;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub binders: Vec<Binder>,
    pub condition: Expr,
}

/// The events that a binder ranges over. Those on private memory count only if `buffers` or `space` names
/// it, or the question has a single binder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binder {
    pub class: Class,
    pub buffers: Option<Vec<BufferId>>,
    pub space: Option<Space>,
    pub sites: Option<Vec<Site>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Not atomic.
    Load,
    /// Not atomic.
    Store,
    Atomic,
    /// A store, or an atomic that writes.
    Write,
    /// A load, or an atomic that reads.
    Read,
    Access,
    Barrier,
    Assert,
    /// A use of a flawed value or mask. A question has no other binder beside one of these.
    Misuse,
}

impl Question {
    /// Is there any such event?
    pub fn any_event(binder: Binder) -> Self {
        Self { binders: vec![binder], condition: Expr::Truth(true) }
    }

    /// The same binders, with one more condition.
    pub fn and(&self, condition: Expr) -> Self {
        Self { binders: self.binders.clone(), condition: self.condition.clone().and(condition) }
    }

    pub fn relates(&self, relation: Relation) -> bool {
        self.condition.contains(&|part| matches!(part, Expr::Relation(own, ..) if *own == relation))
    }

    pub fn reads(&self, field: Field) -> bool {
        self.condition.contains(&|part| matches!(part, Expr::Field(_, own) if *own == field))
    }

    pub fn is_about_overflow(&self) -> bool {
        self.flaws().meets(Flaws::ARITHMETIC)
    }

    pub fn is_about_misuse(&self) -> bool {
        self.binders.iter().any(|binder| binder.class == Class::Misuse)
    }

    /// The flaws that a misuse which satisfies it may have.
    pub fn flaws(&self) -> Flaws {
        let may_have = |flaw: &Flaw| {
            let decided = self.condition.mapped(&|part| match part {
                Expr::Field(_, Field::Flawed(own)) => Some(Expr::Truth(own == flaw)),
                _ => None,
            });
            // A thread that is stuck counts as a misuse only where it is asked for.
            decided != Expr::Truth(false) && (*flaw != Flaw::Stuck || self.reads(Field::Flawed(Flaw::Stuck)))
        };
        Flaw::ALL.into_iter().filter(|_| self.is_about_misuse()).filter(may_have).collect()
    }

    /// Whether it speaks of what is loaded or stored.
    pub fn needs_values(&self) -> bool {
        self.relates(Relation::SameValue) || self.reads(Field::Value)
    }

    /// Whether the binder with this index may range over the event. One of unknown provenance may be in any buffer.
    pub fn may_bind(&self, binder: usize, event: &impl Classified, kernel: &Kernel) -> bool {
        let binder = &self.binders[binder];
        let is_in_class = match binder.class {
            Class::Write => event.direction().is_some_and(|direction| direction.writes()),
            Class::Read => event.direction().is_some_and(|direction| direction.reads()),
            class => class.includes(kernel.site(event.site()).kind),
        };
        let is_private = event.buffer().is_some_and(|id| kernel.interface.buffer(id).space == Space::Private);
        is_in_class
            && binder.selects_site(event.site())
            && (event.buffer().is_none() || binder.selects_buffer(event.buffer(), &kernel.interface))
            && (!is_private || binder.names_memory() || self.binders.len() == 1)
    }
}

impl Class {
    /// Whether a site of this kind can have an event of the class.
    pub fn includes(self, kind: SiteKind) -> bool {
        match kind {
            SiteKind::Load => matches!(self, Self::Load | Self::Read | Self::Access),
            SiteKind::Store => matches!(self, Self::Store | Self::Write | Self::Access),
            SiteKind::Atomic => matches!(self, Self::Atomic | Self::Read | Self::Write | Self::Access),
            SiteKind::Barrier => self == Self::Barrier,
            SiteKind::Assert => self == Self::Assert,
            SiteKind::Misuse => self == Self::Misuse,
        }
    }
}

impl Binder {
    pub fn of(class: Class) -> Self {
        Self { class, buffers: None, space: None, sites: None }
    }

    pub fn accesses_to(buffer: BufferId) -> Self {
        Self { buffers: Some(vec![buffer]), ..Self::of(Class::Access) }
    }

    pub fn selects_site(&self, site: Site) -> bool {
        self.sites.as_ref().is_none_or(|sites| sites.contains(&site))
    }

    /// Whether an access to this buffer is sure to be in the memory that the binder names, if it names any.
    pub fn selects_buffer(&self, buffer: Option<BufferId>, interface: &Interface) -> bool {
        let Some(buffer) = buffer else { return !self.names_memory() };
        self.buffers.as_ref().is_none_or(|buffers| buffers.contains(&buffer))
            && self.space.is_none_or(|space| interface.buffer(buffer).space == space)
    }

    fn names_memory(&self) -> bool {
        self.buffers.is_some() || self.space.is_some()
    }
}
