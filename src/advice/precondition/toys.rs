//! Tells a condition that helps from one that leaves only toy launches: those that switch the faulty code off, leave it to
//! one thread or one block, or never let its loop come round.

use itertools::Itertools;

use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Decision, Engine, Strategy, UnknownReason};
use crate::ir::{Scope, Site, SiteKind};
use crate::model::SiteInfo;
use crate::question::{Binder, Class, Expr, Field, Question, Relation};
use crate::replay::{RunEnding, TraceEvent};
use crate::summary::{Precision, SummaryEvent};
use crate::term::Role;

/// Whether the engine's launches still do the work in which the fault lay.
pub(super) fn still_runs(engine: &Engine, fault: Option<&Counterexample>) -> bool {
    let Some(fault) = fault else { return occurs(engine, Binder::of(Class::Access), apart(Scope::Thread)) };
    let is_between_blocks = !fault.events.iter().map(|event| event.ids.bid).all_equal();
    let spread = apart(if is_between_blocks && uses_block_ids(engine) { Scope::Block } else { Scope::Thread });
    fault.events.iter().unique_by(|event| (event.site, comes_round(event))).all(|event| {
        let SiteInfo { kind, location, .. } = engine.kernel().site(event.site);
        let at_site = |class| Binder { sites: Some(vec![event.site]), ..Binder::of(class) };
        match kind {
            SiteKind::Assert => true,
            SiteKind::Misuse => {
                let is_there = |site: &SiteInfo| site.location == *location && Class::Access.includes(site.kind);
                let sites = engine.kernel().sites.iter().positions(is_there).map(Site::new).collect_vec();
                let sites = Some(sites).filter(|sites| !sites.is_empty());
                occurs(engine, Binder { sites, ..Binder::of(Class::Access) }, spread.clone())
            }
            SiteKind::Barrier => occurs(engine, at_site(Class::Barrier), spread.clone().and(comes_round(event))),
            // A limit that keeps a loop inside an array may well leave it one iteration.
            SiteKind::Load | SiteKind::Store | SiteKind::Atomic if fault.events.len() == 1 => {
                occurs(engine, at_site(Class::Access), spread.clone())
            }
            SiteKind::Load | SiteKind::Store | SiteKind::Atomic => {
                occurs(engine, at_site(Class::Access), spread.clone().and(comes_round(event)))
            }
        }
    })
}

/// A kernel that does not is meant for one block.
fn uses_block_ids(engine: &Engine) -> bool {
    let summary = engine.summary(Precision::USUAL);
    summary.events.iter().filter_map(SummaryEvent::access).any(|access| access.offset.mentions(Role::BlockId))
}

fn apart(scope: Scope) -> Expr {
    Expr::Relation(Relation::Together(scope), 0, 1).negated()
}

/// That the first binder is past the first iteration of each loop in which the event was.
fn comes_round(event: &TraceEvent) -> Expr {
    let depths = event.loops.iter().positions(|frame| frame.counter > 0);
    Expr::all(depths.map(|depth| Expr::less(0, Expr::Field(0, Field::Counter(depth)))))
}

/// Whether there is such an event and another of its class, of which the condition holds.
fn occurs(engine: &Engine, binder: Binder, condition: Expr) -> bool {
    let question = Question { binders: vec![binder.clone(), Binder::of(binder.class)], condition };
    let strategy = Strategy::ONE_SUMMARY.within(Budget::of(limits::PRECONDITION_TRIAL));
    match engine.decide(&question, strategy) {
        Decision::Refuted(_) => true,
        Decision::Proved(_) => false,
        // A trial's replay is too short to get through the loops of a real launch.
        Decision::Unknown(unknown) | Decision::Pending(unknown) => {
            unknown.reason == UnknownReason::ReplayStopped(RunEnding::OutOfSteps.shortfall().unwrap_or_default())
        }
    }
}
