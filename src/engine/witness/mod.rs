//! From a formula that may have a solution to a run that shows it, and that run in the engine's own words.
//!
//! `hunt` replays the solutions of one obligation, `sweep` runs whole blocks, and `confirm` has the last word on both.

pub mod confirm;
pub mod hunt;
mod input;
mod promises;
mod sweep;

use std::cell::LazyCell;

use itertools::Itertools;

use self::confirm::Tuple;
use self::hunt::Sighting;
use crate::engine::{
    Engine, Expr, Field, Iteration, Launch, Missing, Occurrence, Question, Relation, Touched, Witness,
};
use crate::ir::{ParameterKind, Type, sign_extend};
use crate::replay::{Fill, Input, Program, Seen, Turn};
use crate::summary;

const MOST_PRESETS: usize = 4;
/// A witness with more threads or a larger argument than this is said to need them.
const LARGE: i64 = 1 << 24;

impl Engine {
    pub(in crate::engine) fn witness(
        &self,
        Sighting { input, events: seen }: &Sighting,
        question: &Question,
    ) -> Witness {
        let mut events = self.occurrences(seen);
        let asks = |binder: &usize| question.condition.any(&|part| *part == Expr::Field(*binder, Field::Missed));
        if let Some((binder, absentee)) =
            (0..seen.len()).filter(asks).find_map(|binder| Some((binder, seen[binder].absentee.as_ref()?)))
        {
            events.push(Occurrence {
                tid: absentee.ids.tid,
                bid: absentee.ids.bid,
                loops: Vec::new(),
                location: absentee.waits_at.clone().unwrap_or_else(|| events[binder].location.clone()),
                missing: Some(if absentee.waits_at.is_some() { Missing::WaitsElsewhere } else { Missing::Returned }),
                ..events[binder].clone()
            });
        }
        let tuple = Tuple { engine: self, input, events: &[] };
        let ordered = if let [a, b] = &seen[..] { tuple.relation(Relation::Ordered, a, b) } else { None };
        Witness { launch: self.concrete_launch(input), events, ordered, notes: self.notes(input) }
    }

    pub(in crate::engine) fn concrete_launch(&self, input: &Input) -> Launch {
        let interface = &self.kernel.interface;
        let (pointers, scalars): (Vec<_>, Vec<_>) =
            interface.parameter_ids().partition(|id| matches!(interface.parameter(*id).kind, ParameterKind::Buffer(_)));
        Launch {
            block: input.shape.block,
            grid: input.shape.grid,
            arguments: scalars.into_iter().map(|id| (id, input.arguments[id.index()])).collect(),
            nulls: pointers.into_iter().filter(|id| input.arguments[id.index()] != 0).collect(),
        }
    }

    fn occurrences(&self, events: &[Seen]) -> Vec<Occurrence> {
        // Each takes a pass over the kernel, which only events in loops need.
        let program = LazyCell::new(|| Program::new(&self.kernel));
        let deciding = LazyCell::new(|| summary::deciding_values(&self.kernel, &self.launch));
        let occurrence = |seen: &Seen| {
            let loops = seen.loops.iter().map(|turn| self.iteration(seen, turn, &program, &deciding));
            self.occurrence(seen, loops.collect())
        };
        events.iter().map(occurrence).collect()
    }

    fn iteration(&self, seen: &Seen, turn: &Turn, program: &Program, deciding: &[bool]) -> Iteration {
        let repeat = program.loop_at(turn.start);
        let carried = repeat.iter().flat_map(|it| &it.parameters).zip(&turn.values);
        // An accumulator does not tell which iteration it is.
        let variables = carried.filter(|(parameter, _)| deciding[parameter.index()]).filter_map(|(parameter, bits)| {
            let info = &self.kernel.values[parameter.index()];
            let Type::Int(width @ 2..) = info.ty else { return None };
            Some((info.name.as_ref()?.to_string(), sign_extend((*bits)?, width)))
        });
        Iteration {
            location: repeat.map_or(&self.sites[seen.site.index()].1, |it| &it.location).clone(),
            counter: turn.counter,
            variables: variables.collect(),
        }
    }

    fn occurrence(&self, seen: &Seen, loops: Vec<Iteration>) -> Occurrence {
        let memory = seen.touch.as_ref().map(|touch| Touched {
            buffer: touch.buffer,
            offset: touch.offset,
            size: touch.size,
            writes: touch.writes,
            texel: touch.texel,
            value: touch.value,
            extent: touch.extent,
        });
        Occurrence {
            site: seen.site,
            kind: seen.kind,
            location: self.sites[seen.site.index()].1.clone(),
            tid: seen.ids.tid,
            bid: seen.ids.bid,
            loops,
            element: seen.element,
            phase: seen.phase,
            scope: seen.scope,
            memory,
            missing: None,
            is_asynchronous: seen.is_asynchronous,
        }
    }

    fn notes(&self, input: &Input) -> Vec<String> {
        let (interface, mut notes) = (&self.kernel.interface, Vec::new());
        let free = interface
            .parameters
            .iter()
            .enumerate()
            .filter(|(index, _)| self.launch.parameters[*index].constant().is_none());
        for (index, parameter) in free {
            let ParameterKind::Integer(bits @ 2..) = parameter.kind else { continue };
            match sign_extend(input.arguments[index], bits) {
                signed @ ..0 => notes.push(format!(
                    "no witness was found in which {0} is not negative, read as signed. If it is unsigned it is {1}, \
                     which assumptions read as {signed}; --assume '{0} >= 0' leaves such values out",
                    parameter.name, input.arguments[index]
                )),
                LARGE.. if self.launch.parameters[index].range().contains(0) => notes.push(format!(
                    "no witness was found with a small {}, so an overflow is the likely cause",
                    parameter.name
                )),
                _ => {}
            }
        }
        if input.shape.threads() > LARGE as u128 && self.launch.blocks().range().low < 1 << 10 {
            notes.push("no witness was found with a small grid, so an overflow is the likely cause".into());
        }
        if let [first, rest @ ..] = &input.overlapping[..] {
            let distance = |other: &crate::ir::BufferId| {
                input.bases[other.index()].wrapping_sub(input.bases[first.index()]) as i64
            };
            let name = |buffer: &crate::ir::BufferId| &interface.buffer(*buffer).name;
            notes.extend(
                rest.iter()
                    .map(|other| format!("{} starts at byte {} of {}", name(other), distance(other), name(first))),
            );
            notes.extend(rest.is_empty().then(|| format!("a pointer of unknown origin points into {}", name(first))));
        }
        let presets =
            input.presets.iter().filter(|preset| interface.buffer(preset.buffer).contents.is_none()).take(MOST_PRESETS);
        let mut contents = presets
            .map(|preset| {
                let (buffer, value) =
                    (interface.buffer(preset.buffer), sign_extend(preset.bits, 8 * preset.bytes as u32));
                match buffer.element_bytes() == preset.bytes && preset.offset % preset.bytes as i64 == 0 {
                    true => format!("{}[{}] = {value}", buffer.name, preset.offset / preset.bytes as i64),
                    false => format!("{value} at byte {} of {}", preset.offset, buffer.name),
                }
            })
            .collect_vec();
        contents.extend(match input.fill {
            Fill::Zero => None,
            Fill::Constant(value) => Some(format!("{value} in every element")),
            Fill::Ramp => Some("its index in every element".into()),
            Fill::Noise(_) => Some("small random numbers".into()),
        });
        notes.extend((!contents.is_empty()).then(|| format!("memory starts with {}", contents.join(", "))));
        notes
    }
}
