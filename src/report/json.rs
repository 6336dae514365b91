//! The report for scripts. Fields may be added to it, but none may change without a new version.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Layout, escape, fault, flaw};
use crate::ir::{CallFrame, InputRegister, Location};
use crate::session::{
    Answer, Cause, Check, Event, Explanation, ListedAccess, Missing, Outcome, Reply, Scalar, ShownCell, Skipped,
    Witness,
};

pub fn report(outcomes: &[Outcome], skipped: &[Skipped], layout: Layout) -> Value {
    let report = match layout {
        Layout::Kernels => json!({"version": 1, "kernels": list(outcomes, kernel)}),
        Layout::Queries => json!({"version": 1, "queries": list(outcomes, query)}),
    };
    let error =
        |it: &Skipped| with(json!({"file": *it.file, "message": it.error.to_string()}), json!({"kernel": it.kernel}));
    with(report, json!({"errors": list(skipped, error)}))
}

/// As an entry of `queries` in the JSON report.
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        query(self).serialize(serializer)
    }
}

/// Indented, but with each list of numbers on one line.
pub fn print(value: &Value) -> String {
    fn indented(value: &Value, margin: &str) -> String {
        let inner = format!("{margin}  ");
        let block = |parts: Vec<String>| format!("\n{inner}{}\n{margin}", parts.join(&format!(",\n{inner}")));
        match value {
            Value::Array(items) if !items.iter().all(Value::is_number) => {
                format!("[{}]", block(items.iter().map(|item| indented(item, &inner)).collect()))
            }
            Value::Object(fields) if !fields.is_empty() => {
                let field = |(name, value)| format!("{}: {}", json!(name), indented(value, &inner));
                format!("{{{}}}", block(fields.iter().map(field).collect()))
            }
            _ => value.to_string(),
        }
    }
    escape::json(&indented(value, "")) + "\n"
}

fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    items.iter().map(each).collect()
}

/// Adds the fields of `more` that say something.
fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])));
    }
    object
}

fn kernel(outcome: &Outcome) -> Value {
    let Outcome { kernel, symbol, file, assumptions, .. } = outcome;
    reply(json!({"name": kernel, "symbol": symbol, "file": **file, "assumptions": assumptions}), outcome)
}

fn query(outcome: &Outcome) -> Value {
    let Outcome { kernel, file, assumptions, origin, .. } = outcome;
    let head = json!({
        "line": origin.line, "kind": origin.kind, "answer": outcome.answer(), "source": origin.file, "query": origin.text,
        "kernel": kernel, "file": **file, "assumptions": assumptions, "witnesses": list(&outcome.witnesses(), |it| witness(it)),
    });
    reply(with(head, json!({"name": origin.title, "stands_for": origin.expansion, "for": origin.bindings})), outcome)
}

fn reply(mut head: Value, outcome: &Outcome) -> Value {
    match &outcome.reply {
        Reply::Checks(checks) => head["checks"] = list(checks, check),
        Reply::Accesses(listing) => {
            head["accesses"] = list(&listing.accesses, access);
            head = with(head, json!({"registers": list(&listing.registers, register)}));
        }
        Reply::Listing(text) => head["text"] = json!(text),
        Reply::Trace(run) => head["witnesses"] = json!([witness(run)]),
        Reply::Picture(picture) => head["witnesses"] = json!([witness(&picture.run)]),
        Reply::Answer(Answer {
            kind,
            sentence,
            explanation,
            value,
            bound,
            expression,
            safe_if,
            needs_no_overflow,
            ..
        }) => {
            let value = value.map(integer);
            let bound = bound.map(integer);
            head = with(head, json!({"answer": kind.name(), "message": sentence, "value": value, "bound": bound}));
            head = with(
                head,
                json!({"expression": expression, "safe_if": safe_if, "needs_no_overflow": needs_no_overflow.then_some(true)}),
            );
            head = explanation.iter().map(uncertainty).fold(head, with);
        }
    }
    with(head, json!({"safe_if": outcome.safe_if(), "warnings": outcome.warnings}))
}

fn check(check: &Check) -> Value {
    let Check { property, verdict, witnesses, safe_if, explanation, unchecked, has_unknown_pointers, allowed, .. } =
        check;
    let head =
        json!({"property": property, "verdict": verdict.name(), "reason": null, "witnesses": list(witnesses, witness)});
    let head = explanation.iter().map(uncertainty).fold(head, with);
    with(
        head,
        json!({"safe_if": safe_if, "unchecked": unchecked, "unchecked_pointers": has_unknown_pointers.then_some(true), "allowed": allowed}),
    )
}

fn uncertainty(Explanation { reason, location, help, candidate }: &Explanation) -> Value {
    let at = location.as_ref().map(|it| with(json!({"file": *it.file, "line": it.line}), stack(it)));
    json!({"reason": reason, "at": at, "help": help, "candidate": candidate.as_deref().map(witness)})
}

fn witness(witness: &Witness) -> Value {
    let number = |value| match value {
        Scalar::Integer(value) => json!(value),
        Scalar::Float(value) if value.is_finite() => json!(value),
        Scalar::Float(value) => json!(value.to_string()),
    };
    let arguments: Value = witness.arguments.iter().map(|it| (&it.name, number(it.value))).collect();
    let (buffer, offset) = fault::place(witness).map(|(memory, offset)| (memory.buffer.as_ref(), offset)).unzip();
    let cells = list(&witness.cells, |ShownCell { buffer, offset, index, value }| {
        with(json!({"buffer": buffer, "offset": offset, "value": integer(*value)}), json!({"index": index}))
    });
    let head = json!({
        "block": witness.block, "grid": witness.grid, "args": arguments, "buffer": buffer.flatten().map(|it| &it.0),
        "offset": offset, "accesses": list(&witness.events, |it| event(witness, it)),
    });
    with(
        head,
        json!({"null": witness.nulls, "ordered": witness.ordered, "notes": witness.notes, "memory": cells, "excluded_by": witness.excluded_by}),
    )
}

fn event(witness: &Witness, event: &Event) -> Value {
    let Event { tid, bid, site, location, loops, element, phase, scope, missing, memory, is_asynchronous, .. } = event;
    let head = json!({
        "kind": event.kind(), "tid": tid, "bid": bid, "file": *location.file, "line": location.line,
        "loops": list(loops, |it| json!(it.counter)), "column": location.column, "site": site, "phase": phase,
    });
    let missing = missing.map(|it| if it == Missing::Returned { "returned" } else { "waits elsewhere" });
    let touched = memory.iter().map(|memory| {
        let buffer = memory.buffer.as_ref().map(|it| &it.0);
        json!({"buffer": buffer, "offset": memory.offset, "size": memory.size, "texel": memory.texel, "value": memory.value,
            "misaligned": memory.misalignment.map(|(needed, excess)| json!({"needs": needed, "by": excess}))})
    });
    let cause = event.cause.as_ref().map(|cause| {
        let Cause { flaw, location, tid, bid, .. } = &**cause;
        let head = json!({
            "flaw": flaw.name(), "file": *location.file, "line": location.line, "column": location.column, "tid": tid,
            "bid": bid, "message": flaw::cause(witness, event, cause).unwrap_or_else(|| flaw::headline(cause)),
        });
        with(head, stack(location))
    });
    with(
        touched.chain([stack(location)]).fold(head, with),
        json!({"element": element, "scope": scope.map(|it| it.name()), "missing": missing, "asynchronous": is_asynchronous.then_some(true), "cause": cause}),
    )
}

/// The field for a place in a helper.
fn stack(location: &Location) -> Value {
    let frame = |CallFrame { place, function, .. }: &CallFrame| {
        let head = json!({"file": *place.file, "line": place.line, "column": place.column});
        with(head, json!({"function": function.as_deref()}))
    };
    json!({"stack": location.frames().map(frame).collect::<Value>()})
}

fn access(access: &ListedAccess) -> Value {
    let ListedAccess { site, kind, location, buffer, address, size, guard, value, pointer, ids, legend } = access;
    let (buffer, space) = buffer.as_ref().map(|(name, space)| (name, space.name())).unzip();
    let head = json!({
        "site": site, "kind": kind.name(), "file": *location.file, "line": location.line, "column": location.column,
        "buffer": buffer, "space": space, "address": address, "size": size, "guard": guard,
        "ids": ids.iter().cloned().collect::<Value>(), "legend": legend,
    });
    with(with(head, json!({"value": value, "pointer": pointer})), stack(location))
}

fn register(InputRegister { function, name, holder, meaning }: &InputRegister) -> Value {
    json!({"function": function, "name": name, "in": holder, "meaning": meaning})
}

/// One that needs more than 64 bits is a string.
fn integer(value: i128) -> Value {
    serde_json::Number::from_i128(value).map_or_else(|| json!(value.to_string()), Value::Number)
}
