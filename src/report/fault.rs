//! Words a witness: what went wrong, what each thread did, how to see it again, and what would help.

use indexmap::IndexMap;
use itertools::Itertools;
use miette::{LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity};

use super::{Style, Tone, calls, escape, excerpt, flaw};
use crate::ir::{Location, Scope, SiteKind};
use crate::session::{Cause, Event, Missing, TouchedMemory, Witness};
use crate::text::phrase::{counted, significant};

/// The first byte that all the events touch, if they share one, or else the first event's.
pub fn place(witness: &Witness) -> Option<(&TouchedMemory, i64)> {
    let first = witness.events.first()?.memory.as_ref()?;
    let start = first.offset;
    let other = witness.events.get(1).and_then(|event| event.memory.as_ref()).filter(|it| it.buffer == first.buffer);
    let is_inside = |&offset: &i64| offset > start && offset.abs_diff(start) < first.size;
    Some((first, other.map(|other| other.offset).filter(is_inside).unwrap_or(start)))
}

/// The flaw of a misuse.
fn misused(witness: &Witness) -> Option<&Cause> {
    witness.events.first().filter(|event| event.purpose.is_some())?.cause.as_deref()
}

/// A property that is not `standard` may have the name of one that it hides.
pub fn headline(property: &str, is_standard: bool, witness: &Witness, kernel: &str) -> String {
    match (property, place(witness)) {
        _ if !is_standard => format!("{property} is refuted in {kernel}"),
        _ if let Some(cause) = misused(witness) => format!("{} in {kernel}", flaw::headline(cause)),
        ("alignment", Some((memory, _))) => format!("the access to {memory} is misaligned in {kernel}"),
        ("race", Some((memory, offset))) => format!("race on {} in {kernel}", memory.element_at(offset)),
        ("bounds", Some((memory, _))) => format!("{memory} is out of bounds in {kernel}"),
        ("divergence", _) => format!("barrier divergence in {kernel}"),
        ("assert", _) => format!("an assertion fails in {kernel}"),
        _ => format!("{property} is refuted in {kernel}"),
    }
}

/// `thread 1 writes tile[1] when s = 2`
pub fn deed(witness: &Witness, event: &Event) -> String {
    format!("{} {}{}", witness.actor(event), action(event), iteration(event))
}

pub fn action(event: &Event) -> String {
    let Some(memory) = &event.memory else {
        let words = match (event.kind, event.missing) {
            (_, Some(Missing::Returned)) => "ends without reaching it",
            (_, Some(Missing::WaitsElsewhere)) => "waits here instead",
            _ if let Some((purpose, cause)) = event.purpose.zip(event.cause.as_ref()) => {
                return flaw::action(purpose, cause);
            }
            (SiteKind::Misuse, None) => "may have a flawed value or mask here",
            (SiteKind::Barrier, None) => "waits at this barrier",
            _ => "reaches this assertion",
        };
        return words.to_owned();
    };
    let verb = if memory.writes { "writes" } else { "reads" };
    let manner = match event.kind {
        SiteKind::Atomic => "atomically ",
        _ if event.is_asynchronous => "asynchronously ",
        _ => "",
    };
    format!("{manner}{verb} {memory}")
}

pub fn iteration(event: &Event) -> String {
    let parts = event.loops.iter().map(|it| match &it.variables[..] {
        [] => format!("the loop at line {} is in iteration {}", it.location.line, it.counter),
        variables => variables.iter().take(3).map(|(name, value)| format!("{name} = {value}")).join(", "),
    });
    if event.loops.is_empty() { String::new() } else { format!(" when {}", parts.format(", ")) }
}

/// The flags that give the witness's launch.
pub fn flags(witness: &Witness) -> String {
    let shape = |flag, sizes: &[u32; 3]| format!("--{flag} {}", significant(sizes, 1).iter().join(","));
    let launch = [(!witness.programs).then(|| shape("block", &witness.block)), Some(shape("grid", &witness.grid))];
    let read = witness.arguments.iter().filter(|argument| argument.is_read);
    let arguments = read.map(|it| format!("--arg {}", escape::shell(&format!("{}={}", it.name, it.value))));
    let nulls = witness.nulls.iter().map(|name| format!("--arg {}", escape::shell(&format!("{name}=null"))));
    launch.into_iter().flatten().chain(arguments).chain(nulls).join(" ")
}

pub fn help(property: &str, is_standard: bool, witness: &Witness) -> Vec<String> {
    let own = is_standard.then(|| explain(property, witness)).flatten();
    let wrap = witness.events.iter().filter(|event| event.memory.is_some()).find_map(|event| event.cause.as_ref());
    let wrap = wrap.map(|cause| format!("the index has wrapped at {}: {}", cause.location, flaw::help(cause)));
    itertools::chain!(
        own,
        wrap,
        witness
            .excluded_by
            .iter()
            .map(|fact| format!("it rests on what a table holds; --assume {} excludes that", escape::shell(fact)))
    )
    .collect()
}

fn explain(property: &str, witness: &Witness) -> Option<String> {
    match (property, &witness.events[..]) {
        _ if let Some(cause) = misused(witness) => {
            Some(flaw::others(cause).chain([flaw::help(cause).into()]).join("; "))
        }
        ("alignment", [access]) => {
            let (needed, excess) = access.memory.as_ref()?.misalignment?;
            Some(format!(
                "its address must be a multiple of {needed}, and is {} past one",
                counted(excess as usize, "byte")
            ))
        }
        ("race", [a, b]) => Some(race_help(a, b, witness.programs)),
        ("divergence", [waiter, Event { missing: Some(Missing::Returned), .. }])
            if waiter.scope.is_none_or(|scope| scope > Scope::Warp) =>
        {
            Some(
                "every thread that a barrier waits for must reach it; \
                 --allow-exits lets it go on without threads that have ended, as NVIDIA's devices do"
                    .into(),
            )
        }
        ("divergence", _) => Some("every thread that a barrier waits for must reach it, in the same iteration".into()),
        ("bounds", [access]) => {
            let touched = access.memory.as_ref()?;
            let name = &touched.buffer.as_ref()?.0;
            let end = i128::from(touched.offset) + i128::from(touched.size);
            Some(format!("{name} has {} bytes, and this touches bytes {}..{end}", touched.extent?, touched.offset))
        }
        _ => None,
    }
}

fn race_help(a: &Event, b: &Event, programs: bool) -> String {
    let mut shared_loops = a.loops.iter().zip(&b.loops).take_while(|(a, b)| a.location == b.location);
    let narrowest = a.scope.zip(b.scope).map(|(a, b)| a.min(b));
    match (narrowest, shared_loops.find(|(a, b)| a.counter != b.counter)) {
        _ if (a.tid, a.bid) == (b.tid, b.bid) && (a.is_asynchronous || b.is_asynchronous) => {
            "the thread goes on while its copy is under way, so it must wait for the copy first".into()
        }
        (Some(scope), _) => format!("both are atomic, but {} scope does not take in both threads", scope.name()),
        _ if a.bid != b.bid && programs => "nothing orders two programs".into(),
        _ if a.bid != b.bid => "the threads are in different blocks, and a block's barriers do not order those".into(),
        _ if (a.kind == SiteKind::Atomic) != (b.kind == SiteKind::Atomic) => "only one of the two is atomic".into(),
        _ if a.phase != b.phase => {
            "a barrier lies between them, but one thread takes no part in it, or it does not fence this memory".into()
        }
        (_, Some((it, _))) => {
            format!("no barrier separates these two iterations of the loop at line {}", it.location.line)
        }
        _ if a.site == b.site => "both compute the same address for this one access".into(),
        _ => "no barrier separates the two accesses".into(),
    }
}

/// What a witness shows at one place.
pub struct Mark<'a> {
    pub location: &'a Location,
    /// Absent for a cause.
    pub event: Option<&'a Event>,
    pub text: String,
}

/// The events, each after the cause of its flaw.
pub fn marks(witness: &Witness) -> Vec<Mark<'_>> {
    let of_event = |event| {
        let event: &Event = event;
        let cause = event.cause.as_ref().and_then(|cause| {
            Some(Mark { location: &cause.location, event: None, text: flaw::cause(witness, event, cause)? })
        });
        cause.into_iter().chain([Mark { location: &event.location, event: Some(event), text: deed(witness, event) }])
    };
    witness.events.iter().flat_map(of_event).collect()
}

/// The events, on their lines of source where those can be found, then the calls that led to them, and the launch.
pub fn events(witness: &Witness, input: &str, style: Style) -> Vec<String> {
    let mut lines = annotated(witness, input, style).unwrap_or_else(|| {
        marks(witness)
            .iter()
            .map(|mark| style.line(Tone::Plain, &format!("{}: {}", mark.location, mark.text)))
            .collect()
    });
    lines.extend(calls::sentences(witness).iter().map(|sentence| style.line(Tone::Plain, sentence)));
    lines.push(style.line(Tone::Plain, &format!("seen with {}", flags(witness))));
    lines.extend(witness.notes.iter().map(|note| style.line(Tone::Plain, &format!("note: {note}"))));
    lines
}

fn annotated(witness: &Witness, input: &str, style: Style) -> Option<Vec<String>> {
    let marks = Some(marks(witness)).filter(|marks| !marks.is_empty())?;
    let (text, ranges) = excerpt::of(&marks, input)?;
    let mut deeds: IndexMap<_, Vec<_>> = IndexMap::new();
    for (mark, range) in marks.iter().zip(ranges) {
        deeds.entry(range).or_default().push(escape::line(&mark.text));
    }
    let labels = deeds.into_iter().map(|(range, deeds)| LabeledSpan::at(range, deeds.join("\n")));
    let diagnostic = MietteDiagnostic::new("").with_severity(Severity::Advice);
    let source = NamedSource::new(escape::line(&witness.events[0].location.file), text);
    let report = Report::new(diagnostic.with_labels(labels)).with_source_code(source);
    let drawn = style.diagnostic(report.as_ref());
    let lines = drawn.lines().skip_while(|line| !line.contains('╭')).filter(|line| !line.trim().is_empty());
    Some(lines.map(|line| line.strip_prefix(' ').unwrap_or(line).to_owned()).collect())
}
