//! Random statements. A thread keeps to its own elements, and barriers guard what it takes from others.

use super::Writer;

const DEEPEST: usize = 4;

impl Writer {
    pub(super) fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let can_nest = self.depth < DEEPEST && self.budget > 0;
        match self.rng.u8(..44) {
            0..6 if can_nest => self.repeat(),
            6..10 if can_nest => self.branch(),
            0..4 | 10..13 => self.store(),
            4..6 | 13..16 => self.load(),
            6..8 | 16 => self.jump(),
            8..10 | 17..19 => self.assign(),
            19..22 => {
                let is_uniform = self.rng.bool();
                let is_mutable = self.rng.bool();
                let value = self.value(3, is_uniform);
                self.declare(&value, is_uniform, is_mutable);
            }
            22..25 => self.exchange(),
            25..27 => self.barrier("block"),
            27 => self.warp_exchange(),
            28 | 29 => self.atomic(),
            30 => self.collective(),
            31 => self.private(),
            32 => self.pointer(),
            33 => self.bulk(),
            34 => self.asynchronous(),
            35 => self.assertion(),
            _ => self.protocol(),
        }
    }

    fn branch(&mut self) {
        let wants_uniform = self.rng.bool();
        let is_uniform = wants_uniform && !self.slips();
        let condition = self.condition(2, is_uniform);
        self.line(format!("if {condition} {{"));
        self.nested(wants_uniform, Self::statements);
        if self.one_in(3) {
            self.line("} else {");
            self.nested(wants_uniform, Self::statements);
        }
        self.line("}");
    }

    /// An element that no other thread has, unless this is a slip.
    pub(super) fn element(&mut self) -> String {
        let (buffer, own) =
            [("out", "gid"), ("other", "gid"), ("tile", "tid.x"), ("spare", "tid.x")][self.rng.usize(..4)];
        if !self.slips() {
            return format!("{buffer}[{own}]");
        }
        let is_uniform = self.rng.bool();
        let depth = self.rng.u8(..3);
        let value = self.value(depth, is_uniform);
        match self.rng.u8(..6) {
            0 => format!("{buffer}[{value}]"),
            1 | 2 => format!("{buffer}[{own} {} {value}]", self.pick(&["+", "+", "^", "*", "+nsw"])),
            3 => format!("{buffer}[{own} * {} + {value}]", self.pick(&["2", "4", "n"])),
            4 => format!("{buffer}[{value} * block.x + {own}]"),
            _ => format!("{buffer}[{}]", self.pick(&["tid.x", "block.x - 1 - tid.x", "gid / 2", "bid.x", "lane"])),
        }
    }

    fn store(&mut self) {
        let element = self.element();
        let value = self.value(1, false);
        let assignment = self.pick(&["=", "=", "+="]);
        self.line(format!("{element} {assignment} {value}"));
        if self.one_in(3) {
            self.declare(&element, false, false);
        }
    }

    fn load(&mut self) {
        let is_common = self.slips() && self.one_in(3);
        let element = if is_common { self.pick(&["out[0]", "tile[0]", "count[0]"]).into() } else { self.element() };
        let first = self.declare(&element, is_common, false);
        if self.rng.bool() {
            // Any one load may give anything, so only a second one shows what is wrongly taken to stay the same.
            if self.rng.bool() {
                self.line(format!("{element} = {first} + 1"));
            } else {
                self.statement();
            }
            let name = self.name();
            self.line(format!("let {name} = data[{element} - {first}]"));
        }
    }

    pub(super) fn barrier(&mut self, whole: &str) {
        match (self.is_converged, self.slips()) {
            (true, false) | (false, true) => self.line(format!("barrier {whole}")),
            (true, true) => {
                let weaker =
                    self.pick(&["", "", "warp", "block.shared", "block.global", "block.none", "warp(lanes = -1)"]);
                (!weaker.is_empty()).then(|| self.line(format!("barrier {weaker}")));
            }
            (false, false) => {}
        }
    }

    fn exchange(&mut self) {
        if !self.is_converged && !self.slips() {
            return self.store();
        }
        let buffer = self.pick(&["tile", "spare"]);
        let value = self.value(1, false);
        let source = self.value(1, false);
        let is_broadcast = self.one_in(3);
        let writer = if is_broadcast { "0" } else { "tid.x" };
        self.line(format!("if tid.x == {writer} {{ {buffer}[{writer}] = {value} }}"));
        self.barrier("block");
        self.declare(&format!("{buffer}[{source} & {}]", if is_broadcast { 0 } else { 7 }), is_broadcast, false);
        self.barrier("block");
    }

    fn warp_exchange(&mut self) {
        let whole = self.pick(&["warp", "warp", "warp(lanes = -1)", "warp(lanes = 3 << (lane & 30))"]);
        let distance = if self.slips() { self.pick(&["2", "4"]) } else { "1" };
        self.line("tile[tid.x] = tid.x");
        self.barrier(whole);
        self.declare(&format!("tile[tid.x ^ {distance}]"), false, false);
        self.barrier(whole);
    }

    fn atomic(&mut self) {
        let place =
            if self.slips() { self.element() } else { self.pick(&["count[0]", "count[0]", "count[gid + 1]"]).into() };
        let operation = self.pick(&["add", "add", "add", "add", "exchange", "max", "inc"]);
        let scope = if self.slips() { self.pick(&[".block", ".warp"]) } else { "" };
        let step = self.pick(&["1", "1", "1", "2", "4", "-1", "n", "1073741824"]);
        let ticket = self.declare(&format!("atomic.{operation}{scope}(&{place}, {step})"), false, false);
        match self.rng.u8(..6) {
            0 | 1 if self.slips() => self.line(format!("other[{ticket}] = 1")),
            2 if place.contains("gid") || self.slips() => {
                let value = self.value(1, false);
                self.line(format!("{place} = {value}"));
                let next = self.name();
                self.line(format!("let {next} = data[atomic.add(&{place}, {step}) - {ticket}]"));
            }
            _ => {}
        }
    }

    fn collective(&mut self) {
        let value = self.value(1, false);
        let source = self.pick(&["0", "lane ^ 1", "lane + 1", "lane / 2", "m & 1"]);
        let (call, is_uniform) = match self.rng.u8(..7) {
            0..3 => (format!("shuffle({value}, {source})"), false),
            3 => (format!("first({value})"), false),
            4 => (format!("ballot.i32{}", self.condition(1, false)), false),
            5 => (format!("{}({value})", self.pick(&["reduce.add", "scan.add"])), false),
            _ => (format!("reduce.add.block({value})"), true),
        };
        let is_taken_as_uniform = is_uniform || self.slips();
        self.declare(&call, is_taken_as_uniform, false);
    }

    fn private(&mut self) {
        for _ in 0..self.rng.u8(1..4) {
            let index = self.value(1, false);
            let value = self.value(1, false);
            self.line(format!("own[{index} & 3] = {value}"));
        }
        let index = self.value(1, false);
        let mask = if self.slips() { 7 } else { 3 };
        self.declare(&format!("own[{index} & {mask}]"), false, false);
    }

    fn pointer(&mut self) {
        let pointer = self.name();
        let condition = self.condition(1, false);
        let a = self.element();
        let b = self.element();
        if self.one_in(4) {
            // It passes through memory, where a summary may lose its buffer.
            self.line(format!("for i = 0; i < 2; i += 1 {{ pointers[i] = i64(i == 0 ? &{a} : &{b}) }}"));
            self.line(format!("let {pointer} = ptr(pointers[u32({condition})])"));
        } else {
            self.line(format!("let {pointer} = {condition} ? &{a} : &{b}"));
        }
        let value = self.value(1, false);
        match self.rng.u8(..3) {
            0 => self.line(format!("store({pointer}, 0 + {value})")),
            1 => {
                let bytes = if self.slips() { 3 } else { self.rng.u8(..3) };
                self.line(format!("store({pointer} + {bytes}, i16(0 + {value}))"));
            }
            _ => drop(self.declare(&format!("load.i32({pointer})"), false, false)),
        }
        if self.rng.bool() {
            self.declare(&a, false, false);
        }
    }

    /// Accesses of other sizes than an element's.
    fn bulk(&mut self) {
        let element = self.element();
        let value = self.value(1, false);
        let count = if self.slips() { 2 } else { 1 };
        let bytes = if self.slips() { "n & 7" } else { self.pick(&["4", "n & 3"]) };
        let index = self.name();
        let line = match self.rng.u8(..5) {
            0 => format!("store(&{element}, {})", vec![format!("0 + {value}"); count].join(", ")),
            1 => format!("copy(to = span(&{element}, {bytes}), fill = {})", self.small()),
            2 => format!("copy(to = span(&{element}, {bytes}), from = span(&data[{value}], {bytes}))"),
            3 => format!("store(&{element}, 0 + {value}, mask = {})", self.condition(1, false)),
            // The operands may hold control flow, which `each` cannot.
            _ => {
                let start = self.name();
                let first = self.name();
                self.line(format!("let {start} = &{element}; let {first} = 0 + {value}"));
                format!("each {index} < {count} {{ store({start} + 4 * {index}, {first} + {index}) }}")
            }
        };
        self.line(line);
        let part = self.pick(&["i32", "i32", "i8", "i16"]);
        self.declare(&format!("i32(load.{part}(&{element}))"), false, false);
    }

    fn asynchronous(&mut self) {
        let buffer = self.pick(&["tile", "spare"]);
        self.line(format!("copy.async(to = span(&{buffer}[tid.x], 4), from = span(&data[gid], 4))"));
        for step in ["commit()", "wait(0)"] {
            let step = if self.slips() { self.pick(&["commit()", "wait(1)", "wait(0)"]) } else { step };
            self.line(step);
        }
    }

    fn assertion(&mut self) {
        let condition = self.condition(1, false);
        let value = self.value(2, false);
        let line = match self.rng.u8(..3) {
            0 => format!("assume {condition}"),
            _ if self.slips() => format!("assert {condition}"),
            _ => format!("assert ({value} & 7) < 8 + tid.x"),
        };
        self.line(line);
    }
}
