//! The everyday questions that take more than one search: when it is safe, what can go, how large a buffer must be.

use itertools::Itertools;

use super::{Answer, Asked, QueryRunner, Verdict};
use crate::advice::{BarrierPlace, leaves, missing_barrier, required_size, without_barriers};
use crate::budget::limits;
use crate::engine::Counterexample;
use crate::ir::{BufferId, Site, SiteKind, Space};
use crate::question::{Binder, Expr, Field, Operator, Question, print};
use crate::session::task::Property;
use crate::session::{AnswerKind, Check};

impl QueryRunner<'_> {
    pub(super) fn when_safe(&mut self, properties: Vec<Property>) -> Asked<Answer> {
        let mut checked = self.check_properties(properties);
        self.seek_conditions(&mut checked);
        let failing = checked.into_iter().map(|it| it.check).filter(|it| it.verdict != Verdict::Proved).collect_vec();
        let Some(worst) = failing.iter().rev().max_by_key(|check| check.verdict) else {
            return Ok(Answer::new(AnswerKind::Always, "every property is proved as things stand"));
        };
        if let (Some(condition), true) = (&worst.safe_if, failing.iter().map(|check| &check.safe_if).all_equal()) {
            let answer = Answer::new(AnswerKind::Found, format!("every property is proved after `assume {condition}`"));
            return Ok(Answer { safe_if: Some(condition.clone()), ..answer });
        }
        let sentence = format!("no condition was found, and {} is refuted", worst.property);
        let refuted =
            Answer::new(AnswerKind::UNKNOWN, sentence).shown_by(worst.witnesses.iter().take(1).cloned().collect());
        worst.explanation.clone().map_or(Ok(refuted), Err)
    }

    pub(super) fn can_delete(&mut self, barriers: &[Site]) -> Asked<Answer> {
        self.fault_with_every_barrier()?.map_or_else(|| self.try_without(barriers), Ok)
    }

    pub(super) fn is_needed(&mut self, barriers: &[Site]) -> Asked<Answer> {
        let answer = self.can_delete(barriers)?;
        let kind = match answer.kind {
            AnswerKind::Yes => AnswerKind::No,
            AnswerKind::No => AnswerKind::Yes,
            other => other,
        };
        Ok(Answer { kind, ..answer })
    }

    /// The properties that a barrier can bear on.
    fn guarded_properties(&self) -> Asked<&'static [&'static str]> {
        // Without a race, only atomics and allowed races can see the order of other threads, and turn it into a value.
        let has_atomics = self.model()?.sites.iter().any(|site| site.kind == SiteKind::Atomic);
        let sees_order = has_atomics || !self.kernel.assumptions().allowances.is_empty();
        Ok(if sees_order { &["race", "divergence", "bounds", "assert"] } else { &["race", "divergence"] })
    }

    fn fault_with_every_barrier(&mut self) -> Asked<Option<Answer>> {
        Ok(self.first_fault(self.guarded_properties()?)?.map(|Check { property, witnesses, .. }| {
            Answer::new(AnswerKind::UNKNOWN, format!("{property} is refuted even with the barrier")).shown_by(witnesses)
        }))
    }

    /// Whether these barriers can go.
    fn try_without(&self, sites: &[Site]) -> Asked<Answer> {
        let without = self.kernel.with_model(without_barriers(self.model()?, sites));
        let mut variant = self.about(without);
        let Some(fault) = variant.first_fault(self.guarded_properties()?)? else {
            self.reliances.borrow_mut().append(variant.reliances.get_mut());
            return Ok(Answer::new(AnswerKind::Yes, "without it the kernel is still free of races and divergence"));
        };
        let consequence = match fault.property.as_str() {
            "race" => "these two race",
            "divergence" => "another barrier diverges",
            "bounds" => "an access leaves its buffer",
            _ => "an assertion fails",
        };
        Ok(Answer::new(AnswerKind::No, format!("without it {consequence}")).shown_by(fault.witnesses))
    }

    /// Each is tried alone, since two that are needless may each make up for the other.
    pub(super) fn needless_barriers(&mut self) -> Asked<Answer> {
        let has_barriers = self.model()?.sites.iter().any(|site| site.kind == SiteKind::Barrier);
        if has_barriers && let Some(answer) = self.fault_with_every_barrier()? {
            return Ok(answer);
        }
        let kernel = self.model()?;
        let barriers = kernel.sites.iter().enumerate().filter(|(_, site)| site.kind == SiteKind::Barrier);
        let by_line =
            barriers.map(|(index, it)| ((&it.location.file, it.location.line), Site::new(index))).into_group_map();
        let mut needless = Vec::new();
        for ((file, line), sites) in by_line.into_iter().sorted() {
            if self.try_without(&sites)?.kind == AnswerKind::Yes {
                let is_own = *file == kernel.interface.location.file;
                needless.push(if is_own { line.to_string() } else { format!("{line} of {file}") });
            }
        }
        Ok(match &needless[..] {
            [] => Answer::new(AnswerKind::None, "the kernel has no barrier that it can do without"),
            [line] => Answer::new(AnswerKind::Found, format!("the barrier at line {line} can go")),
            lines => {
                let lines = lines.iter().join(", ");
                Answer::new(
                    AnswerKind::Found,
                    format!("any one of the barriers at lines {lines} can go, though perhaps not all"),
                )
            }
        })
    }

    pub(super) fn missing_barrier(&mut self) -> Asked<Answer> {
        let race = self.without_allowed("race", &self.kernel.standard("race"));
        let finding = self.decide(&race, 1)?;
        let Some(fault) = finding.counterexamples().first() else {
            return Ok(Answer::new(AnswerKind::None, "none is missing: the kernel is free of races"));
        };
        let answer = match self.barrier_place(&race, fault, limits::JOINT_PRECONDITION * 4) {
            Some(place) => Answer::new(AnswerKind::Found, place),
            None => {
                Answer::new(AnswerKind::UNKNOWN, "these two race, and no one barrier was found that ends every race")
            }
        };
        Ok(answer.shown_by(self.witnesses(finding.counterexamples())))
    }

    pub(super) fn barrier_place(&self, race: &Question, fault: &Counterexample, work: u64) -> Option<String> {
        let questions = [race, &self.kernel.standard("divergence")];
        let BarrierPlace { after, depth } =
            self.with_engine(|engine| missing_barrier(engine, questions, fault, work)).ok()??;
        let outside = match depth {
            0 => String::new(),
            _ => format!(
                ", once {} ended",
                if depth == 1 {
                    "the branch or loop around it has".to_owned()
                } else {
                    format!("{depth} branches or loops around it have")
                }
            ),
        };
        Some(format!("the kernel is proved free of races with a barrier after line {}{outside}", after.line))
    }

    fn first_fault(&mut self, properties: &[&str]) -> Asked<Option<Check>> {
        let mut explanation = None;
        for &property in properties {
            let question = self.kernel.standard(property);
            let mut check = self
                .check_properties(vec![Property { name: property.to_owned(), is_standard: true, question }])
                .remove(0)
                .check;
            if check.verdict == Verdict::Refuted {
                check.witnesses.truncate(1);
                return Ok(Some(check));
            }
            explanation = explanation.or(check.explanation);
        }
        explanation.map_or(Ok(None), Err)
    }

    pub(super) fn declared_shared_memory(&self) -> Asked<Answer> {
        let arrays = self.model()?.interface.buffers.iter().filter(|it| it.space == Space::Shared);
        Ok(match arrays.map(|it| it.size).sum::<Option<u64>>() {
            Some(bytes) => {
                let sentence = format!("it declares {bytes} bytes of shared memory, and the launch need give none");
                Answer { value: Some(bytes.into()), ..Answer::new(AnswerKind::Exact, sentence) }
            }
            None => Answer::new(AnswerKind::UNKNOWN, "the launch sizes several arrays; ask how large each must be"),
        })
    }

    pub(super) fn how_large(&self, buffer: BufferId) -> Asked<Answer> {
        let name = &self.model()?.interface.buffer(buffer).name;
        let accesses = Question::any_event(Binder::accesses_to(buffer));
        let formula = self.with_engine(|engine| required_size(engine, buffer))?;
        if let Some(size) = formula.as_ref().ok().filter(|size| !matches!(size, Expr::Integer(_))) {
            let outside = leaves(buffer, size.clone());
            let size = print(size, self.kernel.interface());
            let answer = Answer::new(AnswerKind::Bounded, format!("{size} bytes hold every access to {name}"));
            return Ok(self.unless_wrapping(Answer { expression: Some(size), ..answer }, &outside));
        }
        let offset = Expr::Field(0, Field::Offset);
        let size = Expr::Field(0, Field::Size);
        let finding = self.decide(&accesses.and(Expr::less(offset.clone(), 0)), 1)?;
        let below = finding.counterexamples();
        if !below.is_empty() {
            let sentence = format!("no size is enough, since an access can come before the start of {name}");
            return Ok(Answer::new(AnswerKind::None, sentence).shown_by(self.witnesses(below)));
        }
        let Some(end) = self.maximise(&accesses, Expr::binary(Operator::Add, offset, size))? else {
            return Ok(Answer {
                value: Some(0),
                bound: Some(0),
                ..Answer::new(AnswerKind::Exact, format!("nothing touches {name}"))
            });
        };
        let mut answer = self.word_extreme(end, true, &format!("the end of an access to {name}"));
        if let (AnswerKind::Exact, Some(bytes)) = (answer.kind, answer.value) {
            answer.sentence = format!("{name} needs {bytes} bytes");
        }
        let outside = answer.bound.map(|bytes| leaves(buffer, bytes.into()));
        let answer = Answer { expression: answer.bound.map(|bytes| bytes.to_string()), ..answer };
        Ok(outside.iter().fold(answer, |answer, outside| self.unless_wrapping(answer, outside)))
    }
}
