//! What a launch writes: a `prove` with no binder, and which stores feed a load.

use itertools::Itertools;

use super::{Answer, Asked, QueryRunner, Verdict, Witness};
use crate::advice::{Sources, sources};
use crate::engine::{Breach, Failure, Settlement, vacuities};
use crate::ir::{BufferId, Interface, ParameterKind};
use crate::model::Kernel;
use crate::question::{Binder, Claim, Table};
use crate::session::{AnswerKind, Scalar};

impl QueryRunner<'_> {
    pub(super) fn claims(&mut self, claims: &[Claim]) -> Asked<Answer> {
        let mut proofs = Vec::new();
        let mut obstacle = None;
        for claim in claims {
            match self.with_engine(|engine| engine.settle(claim))? {
                Settlement::Proved(proof) => proofs.push(proof),
                Settlement::Unknown(unknown) => obstacle = obstacle.or(Some(unknown)),
                Settlement::Refuted(breach) => {
                    let sentence = describe(claim, &breach, self.kernel.interface());
                    let witness = Witness { ordered: None, ..Witness::of(self.engine()?, &breach.run) };
                    return Ok(Answer::judged(Verdict::Refuted, sentence).shown_by(vec![witness]));
                }
            }
        }
        if let Some(unknown) = obstacle {
            return Err(self.explain(unknown));
        }
        proofs.iter().for_each(|proof| self.keep_proof("prove", proof));
        match self.with_engine(|engine| claims.iter().find(|claim| engine.is_vacuous(claim))) {
            Ok(Some(claim)) => {
                let names = claim.variables.iter().map(|it| format!("`{}`", it.name)).join(", ");
                let cause = if names.is_empty() {
                    "its condition never holds".to_owned()
                } else {
                    format!("no launch has a value of {names} that it speaks of")
                };
                self.warnings.push(format!("{cause}, so this proves nothing"));
            }
            _ => self.warnings.extend(self.qualify(vacuities).into_iter().flatten()),
        }
        Ok(Answer::judged(Verdict::Proved, "it holds for every launch and input"))
    }

    pub(super) fn feeds(&mut self, loads: &Binder) -> Asked<Answer> {
        let (found, proof) = self.with_engine(|engine| sources(engine, loads))?;
        if found.is_empty() {
            return Ok(Answer::new(AnswerKind::None, "no such load can run"));
        }
        let kernel = self.model()?;
        let sentence = found.iter().map(|(buffer, sources)| list(*buffer, sources, kernel)).join("; ");
        let kind = if found.values().all(|it| it.stores.is_empty()) { AnswerKind::None } else { AnswerKind::Found };
        match proof {
            Some(proof) => self.keep_proof("feeds", &proof),
            None => self
                .warnings
                .push("the order of the stores is not known, so every store to that memory is listed".into()),
        }
        Ok(Answer::new(kind, sentence))
    }
}

fn list(buffer: Option<BufferId>, Sources { stores, may_be_first }: &Sources, kernel: &Kernel) -> String {
    let buffer = buffer.map(|id| kernel.interface.buffer(id));
    let stores = stores
        .iter()
        .map(|site| kernel.site(*site))
        .map(|it| format!("the {} at line {}", it.kind.name(), it.location.line));
    let first = if buffer.is_some_and(|it| it.starts_unwritten()) {
        "memory that nothing has written"
    } else {
        "what the launch began with"
    };
    let all = stores.unique().chain(may_be_first.then(|| first.to_owned())).join(" or ");
    format!(
        "what is read from {} can only come from {all}",
        buffer.map_or("a pointer of unknown origin", |it| &it.name)
    )
}

fn describe(claim: &Claim, Breach { point, failure, run }: &Breach, interface: &Interface) -> String {
    let values =
        claim.variables.iter().zip(point).map(|(variable, value)| format!("{} = {value}", variable.name)).join(", ");
    let shown = |table: Table, value: i128| match table.holds_floats {
        true => {
            Scalar::of(ParameterKind::Float(table.bits()), value as u64 & crate::ir::mask(table.bits())).to_string()
        }
        false => value.to_string(),
    };
    let what = match failure {
        Failure::NoEvent => "a whole run has no such event".to_owned(),
        Failure::SeveralEvents => "a run has two such events".to_owned(),
        Failure::IsFalse { elements, .. } if elements.is_empty() => "it is false when a run has ended".to_owned(),
        Failure::IsFalse { elements, expected } => {
            let verb = if run.events.is_empty() { "is never written, and stays" } else { "ends as" };
            let ends = elements.iter().map(|&(table, index, value)| {
                format!("{}[{index}] {verb} {}", interface.buffer(table.buffer).name, shown(table, value))
            });
            let expected = expected.map(|(operator, value)| {
                let relation = if operator == "==" { String::new() } else { format!("a value {operator} ") };
                format!(", where the claim expects {relation}{}", shown(elements[0].0, value))
            });
            ends.format(" and ").to_string() + &expected.unwrap_or_default()
        }
    };
    if values.is_empty() { what } else { format!("for {values}, {what}") }
}
