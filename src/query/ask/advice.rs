//! The everyday questions that take more than one search: when it is safe, what can go, how large a buffer must be.

use std::sync::Arc;

use itertools::Itertools;

use super::{Answer, Asked, Asker, Verdict};
use crate::engine::{Binder, Class, Expr, Field, Operator, Question, Site};
use crate::ir::{Action, BufferId, Instruction};
use crate::model::{Body, Loop, SiteKind, Statement};
use crate::query::load::Kernel;
use crate::query::subject::Subject;
use crate::query::task::{Properties, any_event};
use crate::query::{Check, Gist, typing};

impl Asker<'_> {
    pub(super) fn when_safe(&mut self, properties: Properties) -> Asked<Answer> {
        let mut trials = self.try_properties(properties);
        self.seek_conditions(&mut trials);
        let failing = trials.into_iter().map(|it| it.check).filter(|it| it.verdict != Verdict::Proved).collect_vec();
        let Some(worst) = failing.iter().rev().max_by_key(|check| check.verdict) else {
            return Ok(Answer::new(Gist::Always, "every property is proved as things stand"));
        };
        if let (Some(condition), true) = (&worst.safe_if, failing.iter().map(|check| &check.safe_if).all_equal()) {
            let answer = Answer::new(Gist::Found, format!("every property is proved after `assume {condition}`"));
            return Ok(Answer { safe_if: Some(condition.clone()), ..answer });
        }
        let sentence = format!("no condition was found, and {} is refuted", worst.property);
        let refuted = Answer::new(Gist::Unknown, sentence).shown_by(worst.witnesses.iter().take(1).cloned().collect());
        worst.doubt.clone().map_or(Ok(refuted), Err)
    }

    pub(super) fn delete_barrier(&mut self, sites: &[Site]) -> Asked<Answer> {
        // Without a race, only atomics and allowed races can see the order of other threads, and turn it into a value.
        let has_atomics = self.model()?.sites().iter().any(|site| site.kind == SiteKind::Atomic);
        let sees_order = has_atomics || !self.subject.terms().allowances.is_empty();
        let properties = &["race", "divergence", "bounds", "assert"][..if sees_order { 4 } else { 2 }];
        if let Some(Check { property, witnesses, .. }) = self.first_fault(properties)? {
            return Ok(
                Answer::new(Gist::Unknown, format!("{property} is refuted even with the barrier")).shown_by(witnesses)
            );
        }
        let Some(fault) = self.about(without_barriers(&self.subject, sites)).first_fault(properties)? else {
            return Ok(Answer::new(Gist::Yes, "without it the kernel is still free of races and divergence"));
        };
        let consequence = match fault.property.as_str() {
            "race" => "these two race",
            "divergence" => "another barrier diverges",
            "bounds" => "an access leaves its buffer",
            _ => "an assertion fails",
        };
        Ok(Answer::new(Gist::No, format!("without it {consequence}")).shown_by(fault.witnesses))
    }

    fn first_fault(&mut self, properties: &[&str]) -> Asked<Option<Check>> {
        let mut doubt = None;
        for &property in properties {
            let mut check = self.try_property(property.to_owned(), self.subject.standard(property)).check;
            if check.verdict == Verdict::Refuted {
                check.witnesses.truncate(1);
                return Ok(Some(check));
            }
            doubt = doubt.or(check.doubt);
        }
        doubt.map_or(Ok(None), Err)
    }

    pub(super) fn how_large(&self, buffer: BufferId) -> Asked<Answer> {
        let name = &self.model()?.interface.buffer(buffer).name;
        let accesses = any_event(Binder { buffers: Some(vec![buffer]), ..Binder::of(Class::Access) });
        let formula = self.engine(move |engine, limits| engine.required_size(buffer, limits))?;
        if let Some(size) = formula.as_ref().ok().filter(|size| !matches!(size, Expr::Integer(_))) {
            let size = typing::print(size, self.subject.interface());
            let answer = Answer::new(Gist::Bounded, format!("{size} bytes hold every access to {name}"));
            return Ok(Answer { expression: Some(size), ..answer });
        }
        let (offset, size) = (Expr::Field(0, Field::Offset), Expr::Field(0, Field::Size));
        let below =
            self.find(&Question { condition: typing::less(offset.clone(), Expr::Integer(0)), ..accesses.clone() }, 1)?;
        if !below.is_empty() {
            let sentence = format!("no size is enough, since an access can come before the start of {name}");
            return Ok(Answer::new(Gist::None, sentence).shown_by(self.named(below)));
        }
        let Some(end) = self.maximise(&accesses, Expr::binary(Operator::Add, offset, size))? else {
            return Ok(Answer {
                value: Some(0),
                bound: Some(0),
                ..Answer::new(Gist::Exact, format!("nothing touches {name}"))
            });
        };
        let mut answer = self.word_extreme(end, true, &format!("the end of an access to {name}"));
        if let (Gist::Exact, Some(bytes)) = (answer.gist, answer.value) {
            answer.sentence = format!("{name} needs {bytes} bytes");
        }
        Ok(Answer { expression: answer.bound.map(|bytes| bytes.to_string()), ..answer })
    }
}

fn without_barriers(subject: &Subject, deleted: &[Site]) -> Subject {
    let mut model = (*subject.kernel.model).clone();
    let is_barrier = |site: &crate::model::SiteInfo| matches!(site.instruction.action, Action::Barrier(_));
    let barriers = model.sites().iter().positions(is_barrier).collect_vec();
    retain_barriers(&mut model.body, &mut barriers.into_iter().map(|site| !deleted.contains(&Site::new(site))));
    let mut terms = subject.terms().clone();
    // Later sites move up.
    for site in terms.allowances.iter_mut().flat_map(|it| &mut it.pair).flat_map(|it| &mut it.sites).flatten() {
        *site = Site::new(site.index() - deleted.iter().filter(|gone| *gone < site).count());
    }
    Subject::new(Kernel { model: Arc::new(model), ..subject.kernel.clone() }, terms)
}

/// `keep` has an entry for each barrier, in program order.
fn retain_barriers(body: &mut Body, keep: &mut dyn Iterator<Item = bool>) {
    fn stays(instruction: &mut Instruction, keep: &mut dyn Iterator<Item = bool>) -> bool {
        match &mut instruction.action {
            Action::Barrier(_) => return keep.next().unwrap_or(true),
            Action::Each { body, .. } => body.retain_mut(|inner| stays(inner, keep)),
            _ => {}
        }
        true
    }
    body.retain_mut(|statement| {
        match statement {
            Statement::Do(instruction) => return stays(instruction, keep),
            Statement::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|it| retain_barriers(it, keep))
            }
            Statement::Block { body, .. } | Statement::Loop(Loop { body, .. }) => retain_barriers(body, keep),
            _ => {}
        }
        true
    });
}
