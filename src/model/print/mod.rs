//! Writes a kernel in the model language. This file lays out statements and control flow.

mod action;
mod expression;
mod header;
mod layout;
mod names;

use itertools::Itertools;
use layout::ModelLayout;
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Kernel, Loop, Statement, walk};
use crate::ir::*;

/// The model as text, which reads back to a kernel that does the same.
pub fn print(kernel: &Kernel) -> String {
    let mut printer = Printer {
        kernel,
        layout: ModelLayout::of(kernel),
        names: Names::of(&kernel.interface),
        jumps: FxHashMap::default(),
        labels: FxHashMap::default(),
        innermost: None,
        loaded_at: None,
        text: String::new(),
        depth: 1,
    };
    walk(&kernel.body, &mut |statement| {
        if let Statement::Break(label, _) | Statement::Continue(label, _) = statement {
            *printer.jumps.entry(*label).or_default() += 1;
        }
    });
    printer.header();
    printer.body(&kernel.body, None);
    printer.text + "}\n"
}

struct Printer<'a> {
    kernel: &'a Kernel,
    layout: ModelLayout<'a>,
    names: Names,
    /// How many jumps lead to each label.
    jumps: FxHashMap<Label, usize>,
    /// The labels that are written out, numbered in order.
    labels: FxHashMap<Label, usize>,
    /// What a bare `continue` and a bare `break` mean here.
    innermost: Option<(Label, Option<Label>)>,
    /// Where a load that was written into the current line came from.
    loaded_at: Option<&'a Location>,
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn line(&mut self, text: &str, location: Option<&Location>) {
        let location = location.or(self.loaded_at.take()).map(|location| self.location(location));
        self.loaded_at = None;
        self.text.extend(["  ".repeat(self.depth).as_str(), text, &location.unwrap_or_default(), "\n"]);
    }

    fn indented(&mut self, body: &'a [Statement], tail: Option<Label>) {
        self.depth += 1;
        self.body(body, tail);
        self.depth -= 1;
    }

    /// A last `Break` to `tail` is written as its values alone.
    fn body(&mut self, body: &'a [Statement], tail: Option<Label>) {
        for (position, statement) in body.iter().enumerate() {
            let tail = tail.filter(|_| position + 1 == body.len());
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { .. } => self.conditional(String::new(), statement, tail),
                Statement::Block { label, results, body } => self.block(*label, results, body),
                Statement::Loop(repeat) => self.repeat(String::new(), repeat, None),
                Statement::Break(label, values) if Some(*label) == tail => {
                    let values = self.tuple(values);
                    self.line(&values, None);
                }
                Statement::Break(label, values) => self.jump("break", *label, values),
                Statement::Continue(label, values) => self.jump("continue", *label, values),
                Statement::Return => self.line("return", None),
            }
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction) {
        let location = Some(&instruction.location);
        match &instruction.action {
            _ if self.layout.is_hidden(instruction) => {}
            Action::Each { index, count, body } => {
                let head = format!("each {} < {} {{", self.define(*index), self.typed(*count));
                self.line(&head, location);
                self.depth += 1;
                body.iter().for_each(|inner| self.instruction(inner));
                self.depth -= 1;
                self.line("}", None);
            }
            action => {
                let text = self.binding(&instruction.results) + &self.action(instruction).text;
                self.line(&text, location.filter(|_| !matches!(action, Action::Compute(..))));
            }
        }
    }

    fn binding(&mut self, results: &[Value]) -> String {
        match results {
            [] => String::new(),
            [only] => format!("let {} = ", self.define(*only)),
            _ => format!("let ({}) = ", results.iter().map(|&result| self.define(result)).join(", ")),
        }
    }

    fn tuple(&mut self, values: &[Value]) -> String {
        let list = values.iter().map(|&value| self.untyped(value)).join(", ");
        if values.len() > 1 { format!("({list})") } else { list }
    }

    fn jump(&mut self, keyword: &str, label: Label, values: &[Value]) {
        let is_bare = self.innermost.is_some_and(|(repeat, exit)| label == repeat || Some(label) == exit);
        let target = if is_bare { String::new() } else { format!("'{}", self.labels[&label]) };
        let text = [keyword, &target, &self.tuple(values)].iter().filter(|word| !word.is_empty()).join(" ");
        self.line(&text, None);
    }

    /// Gives the labels one number, and returns its declaration.
    fn declare(&mut self, labels: impl IntoIterator<Item = Label>) -> String {
        let number = self.labels.len() + 1;
        self.labels.extend(labels.into_iter().map(|label| (label, number)));
        format!("'{number}: ")
    }

    fn conditional(&mut self, mut lead: String, mut statement: &'a Statement, tail: Option<Label>) {
        while let Statement::If { condition, then, otherwise, location, .. } = statement {
            let (condition, then, otherwise) = match then.is_empty() {
                true => (self.negation(*condition), otherwise, then),
                false => (self.untyped(*condition), then, otherwise),
            };
            self.line(&format!("{lead}if {condition} {{"), Some(location));
            self.indented(then, tail);
            match self.only_statement(otherwise) {
                Some(next @ Statement::If { .. }) => (lead, statement) = ("} else ".into(), next),
                _ if otherwise.is_empty() => break,
                _ => {
                    self.line("} else {", None);
                    self.indented(otherwise, tail);
                    break;
                }
            }
        }
        self.line("}", None);
    }

    fn shown(&self, body: &'a [Statement]) -> &'a [Statement] {
        let is_hidden = |statement: &&Statement| matches!(statement, Statement::Do(it) if self.layout.is_hidden(it));
        &body[body.iter().take_while(is_hidden).count()..]
    }

    fn only_statement(&self, body: &'a [Statement]) -> Option<&'a Statement> {
        if let [only] = self.shown(body) { Some(only) } else { None }
    }

    fn block(&mut self, label: Label, results: &[Value], body: &'a Body) {
        let binding = self.binding(results);
        let tail = Some(label).filter(|_| !results.is_empty());
        match self.only_statement(body) {
            Some(Statement::Loop(repeat)) => self.repeat(binding, repeat, Some(label)),
            Some(only @ Statement::If { .. }) if tail.is_some() && self.jumps_to(label) == tail_breaks(body, label) => {
                self.conditional(binding, only, tail);
            }
            _ => {
                let head = binding + &self.declare([label]) + "{";
                self.line(&head, None);
                self.indented(body, tail);
                self.line("}", None);
            }
        }
    }

    fn jumps_to(&self, label: Label) -> usize {
        self.jumps.get(&label).copied().unwrap_or(0)
    }

    /// `exit` is the block that holds nothing but this loop.
    fn repeat(&mut self, mut head: String, repeat: &'a Loop, exit: Option<Label>) {
        let own: Vec<_> = exit.into_iter().chain([repeat.label]).collect();
        if own.iter().any(|&label| direct_jumps(&repeat.body, label) < self.jumps_to(label)) {
            head += &self.declare(own);
        }
        let start = self.assignments(&repeat.parameters, &repeat.initial);
        let outer = self.innermost.replace((repeat.label, exit));
        if let Some(counted) = self.counted(repeat, exit) {
            let condition = if counted.goes_on_if { self.untyped(counted.test) } else { self.negation(counted.test) };
            let step = self.assignments(&repeat.parameters, counted.next);
            head += &match start.is_empty() {
                true => format!("while {condition} {{"),
                false => format!("for {start}; {condition}; {step} {{"),
            };
            self.line(&head, Some(counted.location));
            self.indented(counted.body, None);
        } else {
            head += &if start.is_empty() { "loop {".into() } else { format!("loop {start} {{") };
            self.line(&head, Some(&repeat.location));
            self.indented(&repeat.body, None);
        }
        self.innermost = outer;
        self.line("}", None);
    }

    fn assignments(&mut self, parameters: &[Value], values: &[Value]) -> String {
        let pairs = parameters.iter().zip(values);
        pairs.map(|(&parameter, &value)| format!("{} = {}", self.define(parameter), self.untyped(value))).join(", ")
    }

    /// Recognises a loop that tests first and steps last, each from values that the head of a `for` can see.
    fn counted(&self, repeat: &'a Loop, exit: Option<Label>) -> Option<Counted<'a>> {
        let [Statement::If { condition, then, otherwise, location, .. }, body @ .., Statement::Continue(label, next)] =
            self.shown(&repeat.body)
        else {
            return None;
        };
        let (goes_on_if, leaving) = match (&then[..], &otherwise[..]) {
            ([], [leaving]) => (true, leaving),
            ([leaving], []) => (false, leaving),
            _ => return None,
        };
        let locals: FxHashSet<Value> = body.iter().flat_map(defined_by).copied().collect();
        let fits = *leaving == Statement::Break(exit?, Values::new())
            && (*label, self.jumps_to(repeat.label)) == (repeat.label, 1)
            && next.iter().chain([condition]).all(|&value| self.layout.is_pure_without(value, &locals))
            && repeat.initial.iter().all(|&value| self.layout.is_pure_without(value, &locals));
        fits.then_some(Counted { test: *condition, goes_on_if, next, body, location })
    }
}

struct Counted<'a> {
    test: Value,
    goes_on_if: bool,
    next: &'a [Value],
    body: &'a [Statement],
    location: &'a Location,
}

fn defined_by(statement: &Statement) -> &[Value] {
    match statement {
        Statement::Do(Instruction { results, .. }) | Statement::Block { results, .. } => results,
        _ => &[],
    }
}

fn tail_breaks(body: &[Statement], label: Label) -> usize {
    match body.last() {
        Some(Statement::Break(target, _)) => usize::from(*target == label),
        Some(Statement::If { then, otherwise, .. }) => tail_breaks(then, label) + tail_breaks(otherwise, label),
        _ => 0,
    }
}

/// The jumps to `label` that are in no inner loop.
fn direct_jumps(body: &[Statement], label: Label) -> usize {
    let count = |statement: &Statement| match statement {
        Statement::Break(target, _) | Statement::Continue(target, _) => usize::from(*target == label),
        Statement::If { then, otherwise, .. } => direct_jumps(then, label) + direct_jumps(otherwise, label),
        Statement::Block { body, .. } => direct_jumps(body, label),
        _ => 0,
    };
    body.iter().map(count).sum()
}
