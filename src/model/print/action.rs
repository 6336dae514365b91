//! Writes what an instruction does. Most effects are calls: `name.modifier(operand, option = value)`.

use itertools::Itertools;

use super::Printer;
use super::expression::{Written, binary_name, float_name};
use super::names::quote;
use crate::ir::words::{self, element_type, type_name, word_for};
use crate::ir::*;

#[derive(Default)]
struct Call {
    words: Vec<String>,
    operands: Vec<String>,
    options: Vec<String>,
}

impl Call {
    fn new(name: impl Into<String>) -> Self {
        Self { words: vec![name.into()], ..Self::default() }
    }

    fn word(mut self, word: Option<&str>) -> Self {
        self.words.extend(word.map(str::to_owned));
        self
    }

    fn operands(mut self, operands: impl IntoIterator<Item = String>) -> Self {
        self.operands.extend(operands);
        self
    }

    fn option(mut self, name: &str, value: Option<String>) -> Self {
        self.options.extend(value.map(|value| format!("{name} = {value}")));
        self
    }

    fn queue(self, queue: Queue) -> Self {
        self.word(word_for(words::QUEUES, &queue))
    }

    fn spaces(self, spaces: Spaces) -> Self {
        let named = [("shared", spaces.shared), ("global", spaces.global), ("image", spaces.image)];
        match spaces {
            Spaces::ALL => self,
            Spaces::NONE => self.word(Some("none")),
            _ => named.into_iter().fold(self, |call, (name, covered)| call.word(covered.then_some(name))),
        }
    }

    fn finish(self) -> String {
        format!("{}({})", self.words.join("."), self.operands.iter().chain(&self.options).join(", "))
    }

    /// For the statements that need no empty brackets.
    fn finish_after(self, keyword: &str) -> String {
        format!("{keyword} {}", self.finish().trim_end_matches("()"))
    }
}

impl Printer<'_> {
    pub(super) fn action(&mut self, instruction: &Instruction) -> Written {
        let results = &instruction.results[..];
        let text = match &instruction.action {
            Action::Compute(op, operands) => return self.compute(op, operands, self.kernel.type_of(results[0])),
            Action::Load(access) => self.load(access, results),
            Action::Store(access, values) => self.store(access, values),
            Action::Update(access, update, operands) => {
                let call = self.with_types(Call::new(format!("atomic.{}", update_name(*update))), results);
                self.access(call, access).operands(operands.iter().map(|&it| self.typed(it))).finish()
            }
            Action::Transfer(transfer) => self.transfer(transfer).finish(),
            Action::Commit(queue) => Call::new("commit").queue(*queue).finish(),
            Action::Wait(Wait::Groups { queue, keep, reads_only }) => Call::new("wait")
                .queue(*queue)
                .word(reads_only.then_some("reads"))
                .operands([keep.to_string()])
                .finish(),
            Action::Wait(Wait::Proxy) => Call::new("wait").word(Some("proxy")).finish(),
            Action::Wait(Wait::Token(token)) => Call::new("wait").option("token", Some(self.untyped(*token))).finish(),
            Action::Barrier(barrier) => self.barrier(barrier).finish_after("barrier"),
            Action::Fence(Atomicity { scope, ordering }, spaces) => {
                Call::new(scope.name()).word(word_for(words::ORDERINGS, ordering)).spaces(*spaces).finish_after("fence")
            }
            Action::Mbarrier(address, signal) => self.signal(*address, *signal, results).finish(),
            Action::Collective(collective) => self.collective(collective, results).finish(),
            Action::Size(buffer, bytes) => {
                let bytes = self.typed(*bytes);
                format!("size {} = {bytes}", self.names.buffers[buffer.index()])
            }
            Action::Assume(condition) => format!("assume {}", self.untyped(*condition)),
            Action::Assert(condition) => format!("assert {}", self.untyped(*condition)),
            Action::Unsupported(what) => {
                self.with_types(Call::new("unsupported"), results).operands([quote(what, '"')]).finish()
            }
            Action::Watch(_) => unreachable!("an instrumented model is never printed"),
            Action::Each { .. } => unreachable!("`each` takes several lines, so it is written as a statement"),
        };
        text.into()
    }

    fn with_types(&self, call: Call, values: &[Value]) -> Call {
        let runs = values.iter().map(|&value| type_name(self.kernel.type_of(value))).dedup_with_count();
        runs.fold(call, |call, (count, ty)| call.word(Some(&if count == 1 { ty } else { format!("{ty}x{count}") })))
    }

    /// Gives `buffer[index]` and its buffer, for an ordinary access to one whole element.
    fn whole_element(&mut self, access: &Access, values: &[Value]) -> Option<(String, BufferId)> {
        let (buffer, index) = self.layout.element(access.pointer)?;
        let ty = element_type(self.kernel.interface.buffer(buffer))?;
        let fits = *access == Access::plain(access.pointer) && matches!(values, &[it] if self.kernel.type_of(it) == ty);
        fits.then(|| (self.element(buffer, index), buffer))
    }

    fn load(&mut self, access: &Access, results: &[Value]) -> String {
        match self.whole_element(access, results) {
            Some((element, _)) => element,
            None => self.access(self.with_types(Call::new("load"), results), access).finish(),
        }
    }

    fn store(&mut self, access: &Access, values: &[Value]) -> String {
        let Some((element, buffer)) = self.whole_element(access, values) else {
            return self
                .access(Call::new("store"), access)
                .operands(values.iter().map(|&it| self.untyped(it)))
                .finish();
        };
        let holds_floats = self.kernel.interface.buffer(buffer).element.is_some_and(|it| it.is_float());
        format!("{element} = {}", if holds_floats { self.float(values[0], true) } else { self.typed(values[0]) })
    }

    fn access(&mut self, call: Call, access: &Access) -> Call {
        let texel = access.texel.map(|texel| {
            let used = texel.iter().rposition(|&it| self.layout.constant(it) != Some(0)).map_or(1, |last| last + 1);
            format!("({})", texel[..used].iter().map(|&it| self.typed(it)).join(", "))
        });
        call.word(access.atomic.map(|it| it.scope.name()))
            .word(access.atomic.and_then(|it| word_for(words::ORDERINGS, &it.ordering)))
            .word(word_for(words::MADE_BY, &access.made_by))
            .word(access.is_late.then_some("late"))
            .operands([self.untyped(access.pointer)])
            .option("texel", texel)
            .option("mask", access.mask.map(|mask| self.untyped(mask)))
            .option("align", access.alignment.map(|bytes| self.typed(bytes)))
    }

    fn transfer(&mut self, transfer: &Transfer) -> Call {
        let mut call = Call::new("copy").word(transfer.is_proxied.then_some("proxy"));
        for (name, span) in [("to", &transfer.to), ("from", &transfer.from)] {
            let span =
                span.as_ref().map(|it| self.access(Call::new("span"), &it.access).operands([self.typed(it.length)]));
            call = call.option(name, span.map(Call::finish));
        }
        call = call.option("fill", transfer.fill.map(|fill| self.typed(fill)));
        if let Some(Swizzle { width, column, used }) = transfer.swizzle {
            for (name, value) in [("swizzle", width), ("column", column), ("used", used)] {
                call = call.option(name, Some(self.typed(value)));
            }
        }
        match transfer.completion {
            Completion::Now => call,
            Completion::Group(queue) => call.word(Some("async")).queue(queue),
            Completion::Token(token) => call.option("token", Some(self.untyped(token))),
            Completion::Mbarrier(address) => call.option("signal", Some(self.untyped(address))),
        }
    }

    fn barrier(&mut self, barrier: &Barrier) -> Call {
        let call = Call::new(barrier.scope.name()).word(word_for(words::PARTS, &barrier.part)).spaces(barrier.spaces);
        match barrier.members {
            Members::All => call,
            Members::Lanes(mask) => call.option("lanes", Some(self.untyped(mask))),
            Members::Named { id, count } => {
                call.option("id", Some(self.typed(id))).option("count", count.map(|count| self.typed(count)))
            }
        }
    }

    fn signal(&mut self, address: Value, signal: MbarrierOp, results: &[Value]) -> Call {
        let (name, word, operand) = match signal {
            MbarrierOp::Init { count, is_fenced } => ("init", is_fenced.then_some("fenced"), Some(count)),
            MbarrierOp::Invalidate => ("invalidate", None, None),
            MbarrierOp::Expect { bytes } => ("expect", None, Some(bytes)),
            MbarrierOp::Arrive { count, releases, drops } => {
                (if drops { "arrive_drop" } else { "arrive" }, (!releases).then_some("relaxed"), Some(count))
            }
            MbarrierOp::ArriveAfterCopies { counted, .. } => {
                ("arrive_after_copies", counted.then_some("counted"), None)
            }
            MbarrierOp::Test { parity } => ("test", None, Some(parity)),
        };
        let queue = if let MbarrierOp::ArriveAfterCopies { queue, .. } = signal { queue } else { Queue::Copy };
        let call = self.with_types(Call::new("signal").word(Some(name)).queue(queue).word(word), results);
        call.operands([address].into_iter().chain(operand).map(|it| self.untyped(it)))
    }

    fn collective(&mut self, collective: &Collective, results: &[Value]) -> Call {
        let combining = |name: &str, combine| match combine {
            Combine::Integer(op) => Call::new(name).word(Some(&binary_name(op))),
            Combine::Float(op) => Call::new(name).word(Some(&float_name(op))),
        };
        let (call, second) = match collective.kind {
            CollectiveKind::Shuffle(source) => (Call::new("shuffle"), Some(source)),
            CollectiveKind::First => (Call::new("first"), None),
            CollectiveKind::Ballot => (self.with_types(Call::new("ballot"), results), None),
            CollectiveKind::Reduce(combine) => (combining("reduce", combine), None),
            CollectiveKind::Scan(combine) => (combining("scan", combine), None),
            CollectiveKind::ScanBefore(combine, start) => (combining("scan_before", combine), Some(start)),
        };
        call.word((collective.scope != Scope::Warp).then(|| collective.scope.name()))
            .operands([self.untyped(collective.operand)])
            .operands(second.map(|it| self.typed(it)))
            .option("lanes", collective.lanes.map(|lanes| self.untyped(lanes)))
    }
}

fn update_name(update: Update) -> String {
    match update {
        Update::Integer(op) => binary_name(op),
        Update::Float(op) => float_name(op),
        other => word_for(words::UPDATES, &other).unwrap_or_default().into(),
    }
}
