//! Where a barrier is missing: it tries one after each line near a race, and names a place only once that is proved.

use std::sync::Arc;

use itertools::Itertools;

use crate::budget::Budget;
use crate::engine::{Counterexample, Decision, Engine, Strategy};
use crate::ir::*;
use crate::model::{Body, Kernel, Loop, SiteInfo, Statement, walk_instructions};
use crate::question::Question;

const MOST_PLACES: usize = 12;
const DEEPEST: usize = 2;

#[derive(Clone)]
pub struct BarrierPlace {
    /// A line of the kernel's own.
    pub after: Location,
    /// How many of the branches and loops around that line end first.
    pub depth: usize,
}

/// `questions` are those that must be proved with the barrier there.
pub fn missing_barrier(
    engine: &Engine,
    questions: [&Question; 2],
    race: &Counterexample,
    work: u64,
) -> Option<BarrierPlace> {
    let kernel = engine.kernel();
    let [a, b] = &race.events[..] else { return None };
    let is_curable = a.ids.bid == b.ids.bid && !a.is_same_instance(b) && !a.is_asynchronous && !b.is_asynchronous;
    (is_curable && !kernel.interface.launch.programs).then_some(())?;
    let ends = [a, b].map(|event| own_line(&kernel.site(event.site).location));
    let distance = |line: &Location| ends.iter().map(|end| end.line.abs_diff(line.line)).min();
    let lines = access_lines(&kernel.body).into_iter().unique().sorted_by_key(|line| (distance(line), line.line));
    let places = lines.cartesian_product(0..=DEEPEST).map(|(after, depth)| BarrierPlace { after, depth });
    let budget = Budget::of(work);
    let is_cure = |variant: &Kernel| {
        let engine = engine.with_kernel(Arc::new(variant.clone()));
        let is_proved =
            |it: &&Question| matches!(engine.decide(it, Strategy::ONE_SUMMARY.within(budget)), Decision::Proved(_));
        questions.iter().rev().all(is_proved)
    };
    let variants = places.filter_map(|place| Some((with_barrier(kernel, &place)?, place))).take(MOST_PLACES);
    variants.take_while(|_| !budget.is_spent()).find(|(variant, _)| is_cure(variant)).map(|(_, place)| place)
}

/// That of the call, for code in a helper.
fn own_line(location: &Location) -> Location {
    let outermost = location.frames().last().map_or(location, |frame| &frame.place);
    Location::new(outermost.file.clone(), outermost.line, 0)
}

fn access_lines(body: &[Statement]) -> Vec<Location> {
    let mut lines = Vec::new();
    walk_instructions(body, &mut |it| lines.extend((!it.action.accesses().is_empty()).then(|| own_line(&it.location))));
    lines
}

/// `None` if there is no such place.
fn with_barrier(kernel: &Kernel, place: &BarrierPlace) -> Option<Kernel> {
    let mut variant = kernel.clone();
    // The sites of misuses come last, and are found by their places, so no other site changes its number.
    let site = variant.sites.iter().take_while(|site| site.kind != SiteKind::Misuse).count();
    variant.sites.insert(site, SiteInfo { location: place.after.clone(), kind: SiteKind::Barrier });
    let action = Action::Barrier(Barrier::whole(Scope::Block, Spaces::ALL));
    let mut barrier = Instruction::new(Values::new(), action, place.after.clone());
    barrier.sites.set(SiteRole::Main, Site::new(site));
    insert(&mut variant.body, place, &barrier);
    (variant.body != kernel.body).then_some(variant)
}

/// Puts the barrier after each copy of the line. Gives how deep the line lies, if the body ends with it.
fn insert(body: &mut Body, place: &BarrierPlace, barrier: &Instruction) -> Option<usize> {
    let mut ending = None;
    let mut following = None;
    for index in (0..body.len()).rev() {
        let lines = access_lines(&body[index..=index]);
        let depth = match &mut body[index] {
            Statement::If { then, otherwise, .. } => {
                insert(then, place, barrier).max(insert(otherwise, place, barrier)).map(|it| it + 1)
            }
            Statement::Loop(Loop { body, .. }) => insert(body, place, barrier).map(|it| it + 1),
            Statement::Block { body, .. } => insert_in_block(body, place, barrier),
            _ => Some(0),
        };
        let depth = depth.filter(|_| lines.last() == Some(&place.after) && following.as_ref() != Some(&place.after));
        if depth == Some(place.depth) && (matches!(body[index], Statement::Do(_)) || place.depth > 0) {
            body.insert(index + 1, Statement::Do(barrier.clone()));
        }
        ending = ending.or(depth.filter(|_| following.is_none()));
        following = lines.first().cloned().or(following);
    }
    ending
}

/// A block is no level of the source's own. What is left by a jump goes on after the block, so the barrier goes there.
fn insert_in_block(body: &mut Body, place: &BarrierPlace, barrier: &Instruction) -> Option<usize> {
    let mut edited = body.clone();
    let depth = insert(&mut edited, place, barrier);
    if depth != Some(place.depth) || place.depth == 0 {
        *body = edited;
    }
    depth
}
