//! What a witness rests on beside its launch, in words: an overflow, overlapping parameters, the contents of memory.

use itertools::Itertools;

use super::{ShownCell, TouchedMemory, Witness};
use crate::analysis::only_feeds_selects;
use crate::engine::{Counterexample, Engine};
use crate::ir::{Action, BufferId, Interface, ObjectAccess, ParameterKind, Site, sign_extend};
use crate::model::Kernel;
use crate::question::Table;
use crate::replay::{Fill, Handshake, Preset, RunInput, TraceEvent};
use crate::text::phrase::triple;

const MOST_PRESETS: usize = 6;

pub fn notes(engine: &Engine, Counterexample { input, events, is_smallest }: &Counterexample) -> Vec<String> {
    let interface = &engine.kernel().interface;
    let mut notes = unusual_sizes(engine, input, events.iter().any(|event| event.origin().is_some()));
    notes.extend(engine.host().map(|host| {
        let given = host
            .inputs
            .iter()
            .map(|id| format!("{} = {}", interface.parameter(*id).name, input.argument(engine.kernel(), *id)));
        let given = Some(given.format(", ").to_string()).filter(|it| !it.is_empty()).map(|it| format!(", given {it}"));
        format!("the launch is the one that {} makes at {}{}", host.function, host.location, given.unwrap_or_default())
    }));
    notes.extend(
        is_smallest.then(|| "these are the smallest sizes at which this operation is the first to go wrong".to_owned()),
    );
    notes.extend(handshakes(engine.kernel(), events));
    notes.extend(overlaps(interface, input));
    notes.extend(contents(interface, input));
    notes
}

/// Small values that are not negative were tried first, so the fault most likely needs these.
fn unusual_sizes(engine: &Engine, input: &RunInput, knows_cause: bool) -> Vec<String> {
    let launch = engine.launch();
    let mut notes = Vec::new();
    let interface = &engine.kernel().interface;
    // What a host computes from its inputs is no cause.
    let chosen = interface.parameter_ids().filter(|id| engine.host().is_none_or(|host| host.inputs.contains(id)));
    for id in chosen.filter(|id| launch.parameters[id.index()].constant().is_none()) {
        let parameter = interface.parameter(id);
        let symbol = &launch.parameters[id.index()];
        let bits = input.arguments[id.index()];
        let ParameterKind::Integer(width @ 2..) = parameter.kind else { continue };
        let name = &parameter.name;
        match i128::from(sign_extend(bits, width)) {
            signed @ ..0 => notes.push(format!(
                "no witness was found in which {name} is not negative, read as signed. If it is unsigned it is {bits}, \
                 which assumptions read as {signed}; --assume '{name} >= 0' leaves such values out"
            )),
            Counterexample::LARGE.. if symbol.range().contains(0) && !knows_cause => {
                notes.push(format!("no witness was found with a small {name}, so an overflow is the likely cause"));
            }
            _ => {}
        }
    }
    if !knows_cause && input.geometry.threads() > Counterexample::LARGE as u128 && launch.blocks().range().low < 1 << 10
    {
        notes.push("no witness was found with a small grid, so an overflow is the likely cause".into());
    }
    notes
}

/// Where each of two threads stands in its pipeline, which shows the wait or the arrival that is out of place.
fn handshakes(kernel: &Kernel, events: &[TraceEvent]) -> Vec<String> {
    let [a, b] = events else { return Vec::new() };
    if a.lacks_fence_before(b) || b.lacks_fence_before(a) {
        return vec!["the write comes first, but the other access goes through the async proxy: it needs a `fence.proxy.async` between them".into()];
    }
    let standing = |event: &TraceEvent| {
        let steps = [(&event.handshakes.wait, "waited for"), (&event.handshakes.arrival, "arrived in")]
            .into_iter()
            .filter_map(|(handshake, verb)| {
                let Handshake { place: (buffer, offset), phase, location } = &**handshake.as_ref()?;
                let object = TouchedMemory::read(kernel, *buffer, *offset, ObjectAccess::BYTES);
                let line = location.frames().last().map_or(location, |frame| &frame.place).line;
                Some(format!("last {verb} phase {phase} of {object} (line {line})"))
            });
        let steps = Some(steps.format(", and ").to_string()).filter(|it| !it.is_empty())?;
        Some(format!("thread {} had {steps}", triple(event.ids.tid, 0)))
    };
    events.iter().filter_map(standing).collect()
}

fn overlaps(interface: &Interface, input: &RunInput) -> Vec<String> {
    let name = |buffer: &BufferId| &interface.buffer(*buffer).name;
    match &input.overlapping[..] {
        [] => Vec::new(),
        [only] => vec![format!("a pointer of unknown origin points into {}", name(only))],
        [first, rest @ ..] => {
            let distance =
                |other: &BufferId| input.bases[other.index()].wrapping_sub(input.bases[first.index()]) as i64;
            rest.iter().map(|it| format!("{} starts at byte {} of {}", name(it), distance(it), name(first))).collect()
        }
    }
}

fn contents(interface: &Interface, input: &RunInput) -> Option<String> {
    let describe = |ShownCell { buffer, offset, index, value }| match index {
        Some(index) => format!("{buffer}[{index}] = {value}"),
        None => format!("{value} at byte {offset} of {buffer}"),
    };
    let elsewhere = match input.fill {
        Fill::Zero => None,
        Fill::Constant(value) => Some(format!("{value} in every element")),
        Fill::Ramp => Some("its index in every element".into()),
        Fill::LargeBesideZeros(_) => {
            Some(format!("0 where atomics update it, and elsewhere {} plus its index in every element", Fill::LARGE))
        }
        Fill::Noise(_) => Some("small random numbers".into()),
    };
    let other = if input.tables.is_empty() { "" } else { ", apart from the tables" };
    let contents = cells(interface, input).into_iter().map(describe).chain(elsewhere.map(|it| it + other)).join(", ");
    (!contents.is_empty()).then(|| format!("memory starts with {contents}"))
}

/// The first few that the run was given.
pub fn cells(interface: &Interface, input: &RunInput) -> Vec<ShownCell> {
    let cell = |&Preset { buffer: id, offset, bytes, .. }: &Preset| {
        let bits = input.initial_bits(interface, id, offset, bytes);
        let table = Table::of(interface, id).ok().filter(|table| table.bytes == bytes && offset % bytes as i64 == 0);
        let value = table.map_or(sign_extend(bits, 8 * bytes as u32).into(), |table| table.wrapped(bits.into()));
        ShownCell {
            buffer: interface.buffer(id).name.clone(),
            offset,
            index: table.map(|_| offset / bytes as i64),
            value,
        }
    };
    let presets = input.presets.iter().filter(|preset| interface.buffer(preset.buffer).contents.is_none());
    // A loop's guard speaks of the iteration before the first too, and so of a cell before the start.
    let has_inner_cell = |buffer| input.presets.iter().any(|it| it.buffer == buffer && it.offset >= 0);
    let presets = presets.filter(|preset| preset.offset >= 0 || !has_inner_cell(preset.buffer));
    presets.take(MOST_PRESETS).map(cell).collect()
}

/// Optimisers turn `c ? a[i] : 0` into a load and a select, so such a load may not be in the source.
pub fn note_speculation(kernel: &Kernel, witness: &mut Witness) {
    for event in witness.events.iter().unique_by(|event| event.site) {
        if let Some(load) = kernel.find_instruction(|it| it.sites.contains(Site::new(event.site)))
            && let (Action::Load(_), &[loaded]) = (&load.action, &load.results[..])
            && only_feeds_selects(kernel, loaded)
        {
            let line = event.location.line;
            witness
                .notes
                .push(format!("the load at line {line} only feeds a select, so an optimiser may have added it"));
        }
    }
}
