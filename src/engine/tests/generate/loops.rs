//! Random loops, of the shapes that people and optimisers write, and the jumps out of them.

use super::{Variable, Writer};

impl Writer {
    pub(super) fn repeat(&mut self) {
        let wants_uniform = self.rng.bool();
        let is_uniform = wants_uniform && !self.slips();
        for _ in 0..self.rng.u8(..3) {
            let first = self.value(1, wants_uniform);
            self.declare(&first, wants_uniform, true);
        }
        let i = self.name();
        let label = format!("'{}", self.name());
        let first = self.value(1, is_uniform);
        let limit = self.value(1, is_uniform);
        let add = self.pick(&["+", "+", "+nsw", "+nuw"]);
        let step = self.pick(&["1", "1", "1", "2", "3", "block.x", "m"]);
        let test = self.pick(&["<", "<", "<", "<=", "!=", "<u"]);
        let mut index = i.clone();
        let mut tail = None;
        let head = match self.rng.u8(..16) {
            0..3 => format!("for {i} = 0; {i} {test} {}; {i} = {i} {add} 1", self.pick(&["n", "n", "m", "2", "3"])),
            3..6 => format!("for {i} = {first}; {i} {test} {limit}; {i} = {i} {add} {step}"),
            6 => format!("for {i} = {limit}; {i} {} 0; {i} = {i} - {step}", self.pick(&[">", ">=", "!="])),
            7 => {
                let shrinks = self.pick(&[">> 1", ">>u 1", "/ 2", "/ 3", ">> 2"]);
                format!("for {i} = {limit}; {i} {}; {i} = {i} {shrinks}", self.pick(&["> 0", "> 1", "!= 0"]))
            }
            8 => {
                let first = self.pick(&["1", "1", "3", "m"]);
                let grows = self.pick(&["* 2", "<< 1", "<<nsw 1", "* 3", "* 4"]);
                format!("for {i} = {first}; {i} {test} {limit}; {i} = {i} {grows}")
            }
            9 | 10 => {
                let ty = self.pick(&["i8", "i8", "i3", "i64"]);
                let step = self.pick(&["1", "3", "2", "-1"]);
                index = format!("{}({i})", if ty == "i64" { "i32" } else { self.pick(&["i32", "u32"]) });
                format!("for {i} = {ty}(0 + {first}); {i} {test} {ty}(0 + {limit}); {i} = {i} {add} {step}")
            }
            11 => format!("for {i} = {first}; {i} {test} {limit}; {i} = {i} {add} 1 + (data[{i}] & 3)"),
            12 => format!("for {i} = {first}; data[{i}] > 0; {i} = {i} + 1"),
            _ => {
                // The test comes last, as optimisers leave it.
                self.line(format!("var {i} = {first}"));
                self.variables.push(Variable { name: i.clone(), is_uniform, is_mutable: false });
                tail =
                    Some([format!("{i} = {i} {add} {step}"), format!("if !({i} {test} {limit}) {{ break {label} }}")]);
                "while true".into()
            }
        };
        self.line(format!("{label}: {head} {{"));
        self.nested(wants_uniform, |writer| {
            let known = writer.variables.len();
            writer.declare(&index, wants_uniform, false);
            writer.loops.push((label, writer.is_converged));
            writer.statements();
            (0..writer.rng.u8(..3)).for_each(|_| writer.assign());
            writer.probe_variables(known.saturating_sub(2));
            writer.loops.pop();
            tail.into_iter().flatten().for_each(|line| writer.line(line));
        });
        self.line("}");
    }

    pub(super) fn jump(&mut self) {
        let target = self.rng.choice(&self.loops).cloned().filter(|_| !self.one_in(6));
        let (jump, skips_barriers) = match target {
            Some((label, is_converged)) => {
                (format!("{} {label}", self.pick(&["break", "break", "continue"])), is_converged)
            }
            None => ("return".into(), true),
        };
        let is_uniform = skips_barriers && !self.slips();
        let condition = self.condition(1, is_uniform);
        self.line(format!("if {condition} {{ {jump} }}"));
    }

    /// A step of one of the recurrences that have closed forms, or of one that has none.
    pub(super) fn assign(&mut self) {
        let is_free = self.is_converged || self.slips();
        let targets = self.variables.iter().filter(|it| it.is_mutable && (is_free || !it.is_uniform));
        let targets: Vec<_> = targets.cloned().collect();
        let Some(Variable { name, is_uniform, .. }) = self.rng.choice(&targets).cloned() else { return };
        let operand = self.value(1, is_uniform);
        let partner = self.rng.choice(&targets).unwrap().name.clone();
        let line = match self.rng.u8(..12) {
            0..4 => format!("{name} = {name} {} {operand}", self.pick(&["+", "+", "-", "+nsw", "+nuw", "^"])),
            4 | 5 => {
                format!("{name} = {name} {}", self.pick(&["* 2", "<<nsw 1", ">> 1", "/ 2", ">>u 1", "^ 1", "* -1"]))
            }
            6 => format!("{name} = ({name} + 1) {}", self.pick(&["% 3", "& 3", "%u 2", "% n"])),
            7 => format!("{name} = {name} == 2 ? 0 : {name} + 1"),
            8 => format!("{name} = {}({name}, {operand})", self.pick(&["min", "max"])),
            9 => {
                let old = self.name();
                format!("let {old} = {name}; {name} = {partner}; {partner} = {old}")
            }
            _ => format!("{name} = {}", self.value(2, is_uniform)),
        };
        self.line(line);
    }
}
