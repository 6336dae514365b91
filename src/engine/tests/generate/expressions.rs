//! Random values and conditions. Every value is an `i32`, and passes through other widths on the way.

use super::Writer;

const SMALL: [&str; 10] = ["0", "1", "1", "2", "2", "3", "4", "5", "7", "8"];
const LARGE: [&str; 10] = ["-1", "-3", "16", "31", "100", "255", "65536", "1073741824", "2147483647", "-2147483648"];
const OPERATORS: [&str; 16] =
    ["+", "+", "+", "-", "-", "*", "*", "&", "|", "^", "+nsw", "-nsw", "*nsw", "+nuw", "-nuw", "+nsw.nuw"];
const BY_CONSTANT: [&str; 14] =
    ["*", "/", "%", "/u", "%u", "<<", ">>", ">>u", "&", "^", "|", "<<nsw", "<<nuw", ">>u.exact"];
const COMPARISONS: [&str; 10] = ["<", "<", "<=", ">", ">=", "==", "==", "!=", "<u", ">=u"];

impl Writer {
    pub(super) fn small(&mut self) -> &'static str {
        self.pick(&SMALL)
    }

    pub(super) fn leaf(&mut self, is_uniform: bool) -> String {
        let usable: Vec<_> = self.variables.iter().filter(|it| it.is_uniform || !is_uniform).collect();
        match self.rng.u8(..20) {
            0..9 if !usable.is_empty() => {
                usable[self.rng.usize(usable.len().saturating_sub(4)..usable.len())].name.clone()
            }
            0..12 if !is_uniform => {
                self.pick(&["tid.x", "tid.x", "tid.x", "tid.x", "gid", "gid", "lane", "warp"]).into()
            }
            0..3 | 12..16 => self.pick(&["n", "n", "m", "block.x", "bid.x"]).into(),
            16 => format!("({})", self.pick(&LARGE)),
            _ => self.small().into(),
        }
    }

    pub(super) fn value(&mut self, depth: u8, is_uniform: bool) -> String {
        if depth == 0 || self.one_in(5) {
            return self.leaf(is_uniform);
        }
        let a = self.value(depth - 1, is_uniform);
        let b = self.value(depth / 2, is_uniform);
        match self.rng.u8(..32) {
            0..10 => format!("({a} {} {b})", self.pick(&OPERATORS)),
            10..17 => format!("({a} {} {})", self.pick(&BY_CONSTANT), self.pick(&["1", "2", "2", "3", "4", "7", "30"])),
            17 => format!("({a} {} {b})", self.pick(&["/", "%", "/u", "%u"])),
            18 => format!("({a} {} ({b} & 7))", self.pick(&["<<", ">>", ">>u"])),
            19..22 => {
                let wide = self.pick(&["i32", "u32"]);
                let narrow = self.pick(&["i8", "i8", "i16", "i3"]);
                let operator = self.pick(&OPERATORS);
                format!("{wide}({narrow}(0 + {a}) {operator} {narrow}(0 + {b}))")
            }
            22 => {
                let wide = self.pick(&["i64", "u64"]);
                let operator = self.pick(&OPERATORS);
                format!("i32(({wide}(0 + {a}) {operator} i64(0 + {b})) >> {})", self.pick(&["0", "1", "31", "32"]))
            }
            23 | 24 => format!("({} ? {a} : {b})", self.condition(depth - 1, is_uniform)),
            25 => format!("{}({a}, {b})", self.pick(&["min", "max", "min.u", "max.u", "mulhi", "mulhi.u"])),
            26 => format!("{}({a})", self.pick(&["popcount", "clz", "ctz", "bitreverse", "!", "-"])),
            27 => format!("freeze({a} {} {b})", self.pick(&["+nsw", "*nsw", "-nuw"])),
            28 => format!("table[{a} & 3]"),
            29 => format!("{}({})", self.pick(&["u32", "i32"]), self.condition(depth - 1, is_uniform)),
            _ => format!("data[{a}]"),
        }
    }

    pub(super) fn condition(&mut self, depth: u8, is_uniform: bool) -> String {
        if depth > 0 && self.one_in(4) {
            let a = self.condition(depth - 1, is_uniform);
            let b = self.condition(depth - 1, is_uniform);
            return format!("({a} {} {b})", self.pick(&["&&", "||", "&", "^"]));
        }
        format!("({} {} {})", self.value(depth, is_uniform), self.pick(&COMPARISONS), self.value(depth / 2, is_uniform))
    }
}
