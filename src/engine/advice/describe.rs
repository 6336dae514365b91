//! Writes accesses as formulas that a person can read.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::engine::digest::{Digest, USUAL};
use crate::engine::{AccessFormula, Doubt, Engine};
use crate::ir::{Action, Axis, BufferId, Builtin, Location, Op, Parameter, ParameterKind};
use crate::model::walk_instructions;
use crate::summary::{self, Event, Meaning, Options, Touch, Unrolling};
use crate::term::{Kind, Role, Roles, Symbol, Term};
use crate::time::Limits;

/// A comparison with a number as large as this only says that something does not overflow.
const OVERFLOW: i128 = (1 << 31) - (1 << 20);
/// Subterms nested deeper than this are left out.
const DEEPEST: u32 = 14;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Choice,
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

struct Writer<'a> {
    engine: &'a Engine,
    digest: &'a Digest,
    /// The name of each symbol that needs explaining, and the explanation.
    legend: IndexMap<(Role, u64), (String, String)>,
    depth: u32,
}

impl Engine {
    pub fn accesses(&self, limits: &Limits) -> Result<Vec<AccessFormula>, Doubt> {
        let digest =
            self.digest(Options { unrolling: Unrolling::Never, ..USUAL }, limits).ok_or_else(Doubt::out_of_time)?;
        let mut reads = Vec::new();
        walk_instructions(&self.kernel.body, &mut |instruction| {
            if let Action::Compute(Op::Builtin(builtin), _) = instruction.action {
                reads.extend(
                    self.kernel.values[instruction.results[0].index()]
                        .origin
                        .as_ref()
                        .map(|origin| (builtin, origin.to_string())),
                );
            }
        });
        let mut writer = Writer { engine: self, digest: &digest, legend: IndexMap::new(), depth: 0 };
        Ok(digest
            .summary
            .events
            .iter()
            .filter_map(|event| Some(writer.access(event, event.touch()?, &reads)))
            .collect())
    }
}

impl Writer<'_> {
    fn access(&mut self, event: &Event, touch: &Touch, reads: &[(Builtin, String)]) -> AccessFormula {
        let address = match (&touch.texel, touch.buffer) {
            (Some(texel), Some(image)) => {
                let used = texel.iter().rposition(|coordinate| !coordinate.is_false()).unwrap_or(0);
                let coordinates = texel[..=used].iter().map(|it| self.write(it, Level::Choice)).join(", ");
                format!("{}[{coordinates}]", self.engine.kernel.interface.buffer(image).name)
            }
            (_, Some(buffer)) => self.element(buffer, &touch.offset),
            _ => format!("*({})", self.write(&touch.offset, Level::Choice)),
        };
        let tests = event.guard.conjuncts().iter().filter(|test| self.is_telling(test)).cloned().collect_vec();
        let size = self.write(&touch.size, Level::Choice);
        let guard = if tests.is_empty() { "true".into() } else { self.write(&Term::all(tests.clone()), Level::Choice) };
        let place = [&touch.offset].into_iter().chain(touch.texel.iter().flatten()).collect_vec();
        let symbols = |terms: &[&Term]| {
            terms.iter().flat_map(|term| term.symbols(Roles::ALL)).filter_map(|it| it.symbol()).collect_vec()
        };
        let ids = symbols(&place)
            .into_iter()
            .filter_map(builtin)
            .filter(|it| matches!(it, Builtin::ThreadId(_) | Builtin::BlockId(_)));
        let origins = |id: Builtin| {
            let direct = reads.iter().filter(|(builtin, _)| *builtin == id).collect_vec();
            let is_derived = |(builtin, _): &&(Builtin, String)| {
                matches!((builtin, id), (Builtin::Lane | Builtin::Warp, Builtin::ThreadId(_)))
            };
            let reads = if direct.is_empty() { reads.iter().filter(is_derived).collect() } else { direct };
            (id, reads.into_iter().map(|(_, origin)| origin.clone()).unique().collect())
        };
        let named = symbols(&place.iter().copied().chain(&tests).chain([&touch.size]).collect_vec());
        let legend = self.legend.iter().filter(|(key, _)| named.iter().any(|symbol| (symbol.role, symbol.id) == **key));
        let legend = legend.map(|(_, (name, meaning))| format!("{name}: {meaning}")).collect();
        AccessFormula {
            site: event.site,
            buffer: touch.buffer,
            address,
            size,
            guard,
            ids: ids.sorted().dedup().map(origins).collect(),
            legend,
        }
    }

    /// Leaves out what the prover knows of overflow and of earlier iterations.
    fn is_telling(&self, test: &Term) -> bool {
        let mut is_plain = true;
        crate::term::visit_all([test], Roles::ALL, |term| {
            is_plain &= term.kind() != Kind::NonNegative
                || term.operands()[0].offset().abs() < OVERFLOW / term.operands()[0].content().max(1);
            let is_unexplained = |symbol: Symbol| {
                summary::chosen_value(symbol).is_none()
                    && !self.digest.summary.meanings.contains_key(&(symbol.role, symbol.id))
            };
            is_plain &= !term.symbol().is_some_and(|symbol| symbol.role == Role::Choice && is_unexplained(symbol));
        });
        let is_about_first = |it: &Term| {
            it.kind() == Kind::Not
                && it.operands()[0].kind() == Kind::Zero
                && it.operands()[0].operands()[0].role() == Some(Role::Counter)
        };
        is_plain && !(test.kind() == Kind::Not && test.operands()[0].operands().iter().any(is_about_first))
    }

    fn element(&mut self, buffer: BufferId, offset: &Term) -> String {
        let info = self.engine.kernel.interface.buffer(buffer);
        let unit = i128::from(info.element_bytes());
        let (index, rest) = offset.split_by(&unit.into());
        let (index, rest) = (index + rest.offset().div_euclid(unit), &rest - rest.offset().div_euclid(unit) * unit);
        match rest.constant() {
            Some(0) => format!("{}[{}]", info.name, self.write(&index, Level::Choice)),
            Some(bytes) => format!("{}[{}] + {bytes} bytes", info.name, self.write(&index, Level::Choice)),
            None => format!("{} + {} bytes", info.name, self.write(offset, Level::Product)),
        }
    }

    fn write(&mut self, term: &Term, context: Level) -> String {
        if self.depth > DEEPEST {
            return "…".into();
        }
        self.depth += 1;
        let (text, level) = self.unbracketed(term);
        self.depth -= 1;
        if level < context { format!("({text})") } else { text }
    }

    fn infix(&mut self, operands: &[Term], operator: &str, level: Level, inner: Level) -> (String, Level) {
        (operands.iter().map(|operand| self.write(operand, inner)).join(operator), level)
    }

    fn unbracketed(&mut self, term: &Term) -> (String, Level) {
        let operands = term.operands();
        match (term.kind(), operands) {
            (Kind::Sum(_), _) => self.sum(term),
            (Kind::Product, _) => self.infix(
                &operands.iter().cloned().sorted_by_key(rank).collect_vec(),
                "*",
                Level::Product,
                Level::Atom,
            ),
            (Kind::Symbol(symbol), _) => (self.symbol(symbol, operands), Level::Atom),
            (Kind::Div, _) => self.infix(operands, " / ", Level::Product, Level::Atom),
            (Kind::Mod, [value, modulus])
                if matches!(modulus.constant(), Some(0x1_0000_0000 | 0x1_0000_0000_0000_0000)) =>
            {
                (format!("u{}({})", modulus.offset().ilog2(), self.write(value, Level::Choice)), Level::Atom)
            }
            (Kind::Mod, _) => self.infix(operands, " % ", Level::Product, Level::Atom),
            (Kind::Wrap(bits), [value]) => (format!("i{bits}({})", self.write(value, Level::Choice)), Level::Atom),
            (Kind::Pow2, [exponent]) => (format!("1 << {}", self.write(exponent, Level::Atom)), Level::Bits),
            (Kind::Bits(op), _) => {
                let operator = [" & ", " | ", " ^ "][op as usize];
                self.infix(operands, operator, Level::Bits, Level::Atom)
            }
            (Kind::Min, _) => {
                (format!("min({})", self.infix(operands, ", ", Level::Atom, Level::Choice).0), Level::Atom)
            }
            (Kind::If, [test, a, b]) => (
                format!(
                    "{} ? {} : {}",
                    self.write(test, Level::Or),
                    self.write(a, Level::Or),
                    self.write(b, Level::Choice)
                ),
                Level::Choice,
            ),
            (Kind::NonNegative, [sum]) if sum.offset() < 0 && sum.parts().any(|(_, scale)| scale < 0) => {
                self.comparison(&(sum + 1), "<", ">")
            }
            (Kind::NonNegative, [sum]) if sum.parts().all(|(_, scale)| scale < 0) => {
                self.comparison(&(sum + 1), "<", ">")
            }
            (Kind::NonNegative, [sum]) => self.comparison(sum, "<=", ">="),
            (Kind::Zero, [sum]) => self.comparison(sum, "==", "=="),
            (Kind::Not, [inner]) if inner.kind() == Kind::Zero => self.comparison(&inner.operands()[0], "!=", "!="),
            (Kind::Not, [inner]) => self.infix(
                &inner.conjuncts().iter().map(|it| !it).sorted_by_key(rank).collect_vec(),
                " || ",
                Level::Or,
                Level::And,
            ),
            _ => self.infix(
                &operands.iter().cloned().sorted_by_key(rank).collect_vec(),
                " && ",
                Level::And,
                Level::Comparison,
            ),
        }
    }

    /// `0 forward sum`, with what varies most on the left.
    fn comparison(&mut self, sum: &Term, forward: &str, backward: &str) -> (String, Level) {
        let side = |sign: i128| sum.rescaled((sum.offset() * sign).max(0), |_, scale| (scale * sign).max(0));
        let (smaller, larger) = (side(-1), side(1));
        let varies = |term: &Term| (term.mentions(Roles::PER_THREAD), term.constant().is_none());
        let (left, operator, right) =
            if varies(&smaller) >= varies(&larger) { (smaller, forward, larger) } else { (larger, backward, smaller) };
        (format!("{} {operator} {}", self.write(&left, Level::Sum), self.write(&right, Level::Sum)), Level::Comparison)
    }

    fn sum(&mut self, sum: &Term) -> (String, Level) {
        let mut text = String::new();
        let parts = sum.parts().sorted_by_key(|(part, scale)| (*scale < 0, rank(part), -scale.abs()));
        let one = Term::from(1);
        let parts = parts
            .chain(
                [(&one, sum.offset())].into_iter().filter(|(_, constant)| *constant != 0 || sum.constant().is_some()),
            )
            .collect_vec();
        for &(part, scale) in &parts {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(scale < 0)];
            text += &match (part.is_true(), scale.abs()) {
                (true, magnitude) => magnitude.to_string(),
                (false, 1) => self.write(part, Level::Product),
                (false, magnitude) => format!(
                    "{magnitude}*{}",
                    self.write(part, if part.kind() == Kind::Product { Level::Product } else { Level::Atom })
                ),
            };
        }
        let level = match parts[..] {
            [(part, 0..)] if part.is_true() => Level::Atom,
            [(_, 0..)] => Level::Product,
            _ => Level::Sum,
        };
        (text, level)
    }

    fn symbol(&mut self, symbol: Symbol, operands: &[Term]) -> String {
        let (kernel, index) = (&self.engine.kernel, symbol.id as usize);
        if let Some(builtin) = builtin(symbol) {
            return builtin.to_string();
        }
        let meaning = self.digest.summary.meanings.get(&(symbol.role, symbol.id));
        let source_name = |value: crate::ir::Value| kernel.values[value.index()].name.as_deref().unwrap_or("v");
        let the_loop = |at: &Location| format!("the loop at line {}", at.line);
        let (stem, explanation) = match (symbol.role, meaning) {
            (Role::Parameter, _) => {
                let Parameter { name, kind, .. } = &kernel.interface.parameters[index];
                return if matches!(kind, ParameterKind::Buffer(_)) {
                    format!("({name} == null)")
                } else {
                    name.clone()
                };
            }
            (Role::Base, _) => return format!("base({})", kernel.interface.buffers[index].name),
            (Role::Extent, _) => return format!("sizeof({})", kernel.interface.buffers[index].name),
            (Role::Load, _) => {
                return summary::loaded_from(symbol)
                    .map(|(buffer, _)| self.element(buffer, &operands[0]))
                    .unwrap_or_default();
            }
            (_, Some(Meaning::Contents(buffer))) => return self.element(*buffer, &operands[0]),
            (_, Some(Meaning::Operation(name))) => {
                return format!("{name}({})", self.infix(operands, ", ", Level::Atom, Level::Choice).0);
            }
            (_, Some(Meaning::Iteration(at))) => ("k", format!("the iteration of {}, from 0", the_loop(at))),
            (_, Some(Meaning::Element(at))) => ("e", format!("the element of the operation at line {}", at.line)),
            (_, Some(Meaning::Trips(at))) => ("last", format!("the last iteration of {}", the_loop(at))),
            (_, Some(Meaning::Variable(value, at))) => {
                (source_name(*value), format!("a value that {} carries", the_loop(at)))
            }
            _ => (summary::chosen_value(symbol).map_or("v", source_name), "a value that is not tracked".to_owned()),
        };
        let count = self
            .legend
            .values()
            .filter(|(name, _)| name.trim_end_matches(|it: char| it.is_ascii_digit()) == stem)
            .count();
        self.legend.entry((symbol.role, symbol.id)).or_insert_with(|| (format!("{stem}{count}"), explanation)).0.clone()
    }
}

fn builtin(symbol: Symbol) -> Option<Builtin> {
    let make = match symbol.role {
        Role::ThreadId => Builtin::ThreadId,
        Role::BlockId => Builtin::BlockId,
        Role::BlockSize => Builtin::BlockSize,
        Role::GridSize => Builtin::GridSize,
        Role::ClusterSize => Builtin::ClusterSize,
        _ => return None,
    };
    Some(make(Axis::ALL[symbol.id as usize]))
}

/// The order in which people write terms: block before thread, y before x, and sizes last in a product.
fn rank(term: &Term) -> impl Ord + use<> {
    let position = |role| [Role::BlockId, Role::Counter, Role::ThreadId].iter().position(|it| *it == role).unwrap_or(3);
    let symbols = term.symbols(Roles::ALL).into_iter().filter_map(|it| it.symbol());
    symbols
        .map(|symbol| {
            (position(symbol.role), symbol.role, if builtin(symbol).is_some() { 2 - symbol.id } else { symbol.id })
        })
        .sorted()
        .collect_vec()
}
