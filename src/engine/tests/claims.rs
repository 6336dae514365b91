//! Random queries that a run is known to break: each denies some of what one or two of its events showed.
//!
//! A property notices a wrong address only where it hides a collision. These notice it wherever it is.

use fastrand::Rng;
use itertools::Itertools;

use super::runs::Sample;
use crate::engine::{Counterexample, Engine};
use crate::ir::{Axis, ParameterKind, Scope, Space};
use crate::question::{Expr, Field, Relation, quote};
use crate::replay::TraceEvent;

const FIELDS: [(&str, Field); 7] = [
    ("tid.x", Field::ThreadId(Axis::X)),
    ("tid.y", Field::ThreadId(Axis::Y)),
    ("bid.x", Field::BlockId(Axis::X)),
    ("loops[0]", Field::Counter(0)),
    ("loops[1]", Field::Counter(1)),
    ("offset", Field::Offset),
    ("size", Field::Size),
];

const RELATIONS: [(&str, Relation); 5] = [
    ("ordered(a, b)", Relation::Ordered),
    ("same_memory(a, b)", Relation::SameMemory),
    ("same_instance(a, b)", Relation::SameInstance),
    ("same_block(a, b)", Relation::Together(Scope::Block)),
    ("same_warp(a, b)", Relation::Together(Scope::Warp)),
];

/// `None` if the run has no events.
pub fn broken_by(engine: &Engine, sample: &Sample, rng: &mut Rng) -> Option<String> {
    let seen = &sample.events;
    // Drawing the site first keeps a long loop from crowding out the rest.
    let site = rng.choice(seen.iter().map(|event| event.site).unique().collect_vec())?;
    let first = rng.choice(seen.iter().filter(|event| event.site == site).collect_vec())?;
    let mut events = vec![first];
    if rng.bool() {
        let is_alike = rng.bool();
        let partners = seen.iter().filter(|other| is_pairable(engine, other) && (other.site == site || !is_alike));
        events.extend(rng.choice(partners.collect_vec()).filter(|_| is_pairable(engine, first)));
    }
    let tuple = Counterexample {
        input: sample.input.clone(),
        events: events.iter().copied().cloned().collect(),
        is_smallest: false,
    };
    let mut numbers = launch_numbers(engine);
    for (binder, name) in ["a", "b"].into_iter().enumerate().take(events.len()) {
        numbers.extend(FIELDS.map(|(text, field)| (format!("{name}.{text}"), Expr::Field(binder, field))));
        numbers.extend((rng.u8(..8) == 0).then(|| (format!("{name}.value"), Expr::Field(binder, Field::Value))));
    }
    // With everything pinned the prover only evaluates. With less, it has to reason.
    let kept = rng.choice([3, 6, 9, 10])?;
    let mut conditions = Vec::new();
    for (text, expression) in numbers {
        let is_kept = rng.u8(..10) < kept || text.ends_with("offset") || text.ends_with("value");
        let comparison = if kept == 10 { "==" } else { rng.choice(["==", "==", "==", "<=", ">="])? };
        let value = tuple.value(&engine.kernel, &expression).filter(|_| is_kept);
        conditions.extend(value.map(|value| format!("{text} {comparison} {value}")));
    }
    for (text, relation) in RELATIONS.into_iter().filter(|_| events.len() == 2) {
        let holds = tuple.value(&engine.kernel, &Expr::Relation(relation, 0, 1)).filter(|_| rng.u8(..4) > 0);
        conditions.extend(holds.map(|holds| format!("{}{text}", if holds == 1 { "" } else { "!" })));
    }
    let binder = |(name, event): (&str, &&TraceEvent)| {
        let class = if event.access.is_some() { "access" } else { engine.kernel.site(event.site).kind.name() };
        format!("{name}: {class} at site {}", event.site.index())
    };
    let binders = ["a", "b"].into_iter().zip(&events).map(binder).join(", ");
    (!conditions.is_empty()).then(|| format!("never {binders} where {}", conditions.join(" && ")))
}

/// A query with two binders passes over private memory, and only accesses have an order to speak of.
fn is_pairable(engine: &Engine, event: &TraceEvent) -> bool {
    let is_private = |buffer| engine.kernel.interface.buffer(buffer).space == Space::Private;
    event.access.as_ref().is_some_and(|access| !access.buffer.is_some_and(is_private))
}

fn launch_numbers(engine: &Engine) -> Vec<(String, Expr)> {
    let interface = &engine.kernel.interface;
    let integers = interface.parameter_ids().filter(|id| {
        matches!(interface.parameter(*id).kind, ParameterKind::Integer(_))
            && engine.launch.parameters[id.index()].constant().is_none()
            // The binders hide these names.
            && !matches!(interface.parameter(*id).name.split('.').next(), Some("a" | "b"))
    });
    let sizes = [("block.x".into(), Expr::BlockSize(Axis::X)), ("grid.x".into(), Expr::GridSize(Axis::X))];
    integers.map(|id| (quote(&interface.parameter(id).name).to_string(), Expr::Parameter(id))).chain(sizes).collect()
}
