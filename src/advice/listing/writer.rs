//! Writes formulas as text, gives each part a name of its own, and says what the names stand for.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formula::{Formula, FormulaKind};
use super::parts::{NamedParts, PartMeaning};
use crate::ir::Interface;
use crate::ir::words::{INFIX, Infix};

/// Of one access. An address that is a hash can rest on thousands.
const MOST_DEFINITIONS: usize = 48;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tightness {
    Choice,
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Quotient,
    Product,
    Atom,
}

pub struct FormulaWriter<'a> {
    interface: &'a Interface,
    parts: &'a NamedParts,
    names: FxHashMap<usize, String>,
    /// How many things each stem has named.
    taken: FxHashMap<String, usize>,
    /// The parts that were written since the last legend.
    mentioned: IndexSet<usize>,
}

impl<'a> FormulaWriter<'a> {
    pub fn new(interface: &'a Interface, parts: &'a NamedParts) -> Self {
        let declared =
            interface.parameters.iter().map(|it| &it.name).chain(interface.buffers.iter().map(|it| &it.name));
        let taken = declared.map(|name| (name.clone(), 1)).collect();
        Self { interface, parts, names: FxHashMap::default(), taken, mentioned: IndexSet::new() }
    }

    pub fn formula(&mut self, formula: &Formula) -> String {
        self.write(formula, Tightness::Choice)
    }

    /// `out[i]`, `out[i] + 2 bytes` or `out + n bytes`.
    pub fn address(&mut self, pointer: &Formula, size: &Formula) -> String {
        let size = size.constant().and_then(|size| size.try_into().ok());
        match self.element(pointer, size) {
            Some((element, 0)) => element,
            Some((element, bytes)) => format!("{element} + {bytes} bytes"),
            None if pointer.split_pointer().is_some() => self.formula(pointer),
            None => format!("*({})", self.formula(pointer)),
        }
    }

    pub fn texel(&mut self, image: &Formula, coordinates: &[Formula]) -> String {
        let used = coordinates.iter().rposition(|coordinate| coordinate.constant() != Some(0)).unwrap_or(0);
        let image = self.write(image, Tightness::Atom);
        format!("{image}[{}]", coordinates.iter().take(used + 1).map(|it| self.formula(it)).join(", "))
    }

    /// A line for each part that was written since the last call, and for those that they rest on, in the source's order.
    pub fn take_legend(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some(&part) = self.mentioned.get_index(lines.len()).filter(|_| lines.len() < MOST_DEFINITIONS) {
            lines.push((part, self.definition(part)));
        }
        let is_cut = std::mem::take(&mut self.mentioned).len() > lines.len();
        let rest = is_cut.then(|| "further definitions are left out; `raddle lower` prints them all".to_owned());
        lines.into_iter().sorted().map(|(_, line)| line).chain(rest).collect()
    }

    fn definition(&mut self, part: usize) -> String {
        let name = self.name(part);
        match &self.parts.get(part).meaning {
            PartMeaning::Equals(formula) => format!("{name} = {}", self.formula(formula)),
            PartMeaning::Carried { line, initial, .. } => {
                let initial = self.formula(initial);
                let later = self.parts.step(part).map(|step| match (self.formula(&step.next), &step.condition) {
                    (next, condition) if condition.constant() == Some(1) => format!(", then {next}"),
                    (next, condition) => format!(", then {next} if {}", self.formula(condition)),
                });
                format!("{name}: in the loop at line {line}, first {initial}{}", later.unwrap_or_default())
            }
            PartMeaning::Element { line, count, .. } => {
                format!("{name}: each of the {} elements of the operation at line {line}, from 0", self.formula(count))
            }
            PartMeaning::Leaves { line, condition, .. } => {
                format!("{name}: the loop at line {line} ends with {}", self.formula(condition))
            }
            PartMeaning::Untracked(_, Some(source)) => format!("{name}: a value that is not tracked ({source})"),
            PartMeaning::Untracked(_, None) => format!("{name}: a value that is not tracked"),
        }
    }

    /// A second variable of one name gets a prime, as in a model. No language's own names begin like the invented ones.
    fn name(&mut self, part: usize) -> String {
        self.mentioned.insert(part);
        let known = self.parts.get(part);
        let fresh = || {
            let stem = known.source_name.as_deref().unwrap_or(match known.meaning {
                PartMeaning::Carried { .. } => "$k",
                PartMeaning::Element { .. } => "$e",
                _ => "$t",
            });
            match *self.taken.entry(stem.to_owned()).and_modify(|count| *count += 1).or_insert(1) {
                count if known.source_name.is_none() => format!("{stem}{count}"),
                1 => stem.to_owned(),
                count => format!("{stem}'{count}"),
            }
        };
        self.names.entry(part).or_insert_with(fresh).clone()
    }

    /// The element that a pointer lies in, and how many bytes into it. `size` serves where its type is not known.
    fn element(&mut self, pointer: &Formula, size: Option<u64>) -> Option<(String, i64)> {
        let (base, offset) = pointer.split_pointer()?;
        let unit = base.unit.or(size)?;
        let bytes = offset.linear().1.checked_rem_euclid(unit.try_into().ok()?)?;
        let (terms, constant) = offset.minus(&Formula::number(bytes)).linear();
        let counted = |(scale, term): (i64, Formula)| match term.scaled(scale).divided(unit) {
            Some(elements) => Some((1, elements)),
            None => self
                .steps_by(&term, unit)
                .then(|| (scale, FormulaKind::Infix(term, "/", Formula::number(unit as i64)).into())),
        };
        let terms: Vec<_> =
            terms.into_iter().chain([(1, Formula::number(constant))]).map(counted).collect::<Option<_>>()?;
        let array = base.buffer.map(|id| self.interface.buffer(id)).filter(|it| base.start == Formula::word(&it.name));
        let subscripts = subscripts(Formula::sum(terms), array.map_or(&[], |it| &it.rows));
        let name = self.write(&base.start, Tightness::Atom);
        Some((format!("{name}[{}]", subscripts.iter().map(|it| self.formula(it)).join("][")), bytes))
    }

    /// Whether it is a loop's variable that is always a multiple of `unit`.
    fn steps_by(&self, term: &Formula, unit: u64) -> bool {
        let FormulaKind::Named(part) = *term.kind() else { return false };
        let PartMeaning::Carried { initial, .. } = &self.parts.get(part).meaning else { return false };
        let step = self.parts.step(part).map(|step| step.next.minus(term));
        step.iter().chain([initial]).all(|it| it.divided(unit).is_some())
    }

    /// In brackets, if it binds less tightly than `context`.
    fn write(&mut self, formula: &Formula, context: Tightness) -> String {
        let (text, level) = self.unbracketed(formula);
        if level < context { format!("({text})") } else { text }
    }

    fn list(&mut self, operands: &[Formula], separator: &str, context: Tightness) -> String {
        operands.iter().map(|operand| self.write(operand, context)).join(separator)
    }

    fn unbracketed(&mut self, formula: &Formula) -> (String, Tightness) {
        use Tightness::*;
        match formula.kind() {
            FormulaKind::Word(word) => (word.clone(), Atom),
            FormulaKind::Named(part) => (self.name(*part), Atom),
            FormulaKind::Base(base) => self.unbracketed(&base.start),
            FormulaKind::Sum(..) if let Some((base, offset)) = formula.split_pointer() => {
                match self.element(formula, None) {
                    Some((element, 0)) => (format!("&{element}"), Product),
                    _ => (format!("{} + {} bytes", self.write(&base.start, Atom), self.write(&offset, Quotient)), Sum),
                }
            }
            FormulaKind::Sum(terms, constant) => self.sum(terms, *constant),
            FormulaKind::Loaded(pointer, size) => match self.element(pointer, Some(*size)) {
                Some((element, 0)) => (element, Atom),
                _ => (format!("*({})", self.formula(pointer)), Atom),
            },
            FormulaKind::Infix(a, "*", b) => (format!("{}*{}", self.write(a, Product), self.write(b, Atom)), Product),
            FormulaKind::Infix(a, symbol, b) => {
                // Few people remember how the bit operators rank, so their operands are bracketed.
                let (level, left, right) = match *symbol {
                    "/" | "%" => (Quotient, Quotient, Atom),
                    "+" | "-" => (Sum, Sum, Quotient),
                    "&" | "|" | "^" | "<<" | ">>" => (Bits, Product, Product),
                    _ => (Comparison, Sum, Sum),
                };
                (format!("{} {symbol} {}", self.write(a, left), self.write(b, right)), level)
            }
            FormulaKind::Compare(a, how, b) => {
                let symbol = INFIX.iter().find(|(_, known, _)| *known == Infix::Compare(*how)).map_or("?", |it| it.0);
                (format!("{} {symbol} {}", self.write(a, Sum), self.write(b, Sum)), Comparison)
            }
            FormulaKind::Not(inner) => (format!("!{}", self.write(inner, Atom)), Atom),
            FormulaKind::All(none) | FormulaKind::Any(none) if none.is_empty() => {
                ((formula.constant() == Some(1)).to_string(), Atom)
            }
            FormulaKind::All(all) => (self.list(all, " && ", Comparison), And),
            FormulaKind::Any(all) => (self.list(all, " || ", And), Or),
            FormulaKind::Choice(test, a, b) => {
                (format!("{} ? {} : {}", self.write(test, Or), self.write(a, Or), self.formula(b)), Choice)
            }
            FormulaKind::Call(name, operands) => (format!("{name}({})", self.list(operands, ", ", Choice)), Atom),
        }
    }

    fn sum(&mut self, terms: &[(i64, Formula)], constant: i64) -> (String, Tightness) {
        let mut parts = terms.iter().map(|(scale, term)| (*scale, Some(term))).collect_vec();
        parts.extend((constant != 0 || terms.is_empty()).then_some((constant, None)));
        // `31 - i`, and not `-i + 31`.
        if let Some(first) = parts.iter().position(|(scale, _)| *scale > 0) {
            parts[..=first].rotate_right(1);
        }
        let mut text = String::new();
        for &(scale, term) in &parts {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(scale < 0)];
            text += &match (term, scale.unsigned_abs()) {
                (None, size) => size.to_string(),
                (Some(term), 1) => self.write(term, Tightness::Quotient),
                (Some(term), size) => format!("{size}*{}", self.write(term, Tightness::Product)),
            };
        }
        let level = match parts[..] {
            [(_, None)] => Tightness::Atom,
            [(0.., _)] => Tightness::Product,
            _ => Tightness::Sum,
        };
        (text, level)
    }
}

/// One for each dimension of an array, outermost first, given the lengths of the inner ones.
fn subscripts(flat: Formula, lengths: &[u64]) -> Vec<Formula> {
    let Some((&length, outer)) = lengths.split_last().filter(|(length, _)| **length > 0) else { return vec![flat] };
    let length = length as i64;
    let (terms, constant) = flat.linear();
    let (rows, within): (Vec<_>, Vec<_>) = terms.into_iter().partition(|(scale, _)| scale % length == 0);
    let rows = rows.into_iter().map(|(scale, term)| (scale / length, term));
    let mut all = subscripts(Formula::sum(rows.chain([(1, Formula::number(constant / length))])), outer);
    all.push(Formula::sum(within.into_iter().chain([(1, Formula::number(constant % length))])));
    all
}
