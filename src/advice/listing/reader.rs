//! Walks a model once, giving each value a formula and each access the condition under which it runs.

use std::sync::Arc;

use indexmap::IndexMap;
use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::formula::{Formula, FormulaKind, PointerBase};
use super::idioms::{Divisor, Idioms};
use super::operations;
use super::parts::{LoopStep, NamedParts, PartMeaning, WIDEST};
use super::uses::{self, ValueUses};
use crate::budget::checkpoint;
use crate::ir::*;
use crate::launch::SymbolicLaunch;
use crate::model::{Kernel, Loop, Statement};

/// A wider formula gets a name if it is used more than once.
const WIDEST_REPEATED: usize = 20;
/// Each walk finds the strides of one more level of loops.
const MOST_WALKS: usize = 4;

pub struct ReadAccess {
    pub pointer: Formula,
    pub texel: Option<Vec<Formula>>,
    pub size: Formula,
    pub guard: Formula,
    /// The values that say where it is.
    pub operands: Vec<Value>,
    pub value_name: Option<String>,
    pub pointer_name: Option<String>,
}

pub fn read(kernel: &Kernel, launch: &SymbolicLaunch) -> (FxHashMap<Site, ReadAccess>, NamedParts) {
    let idioms = Idioms::of(kernel);
    let uses = uses::count(kernel);
    let walk = |strides: &FxHashMap<Value, u64>| {
        let (parts, accesses) = Default::default();
        let formulas = vec![None; kernel.values.len()];
        let strides = strides.clone();
        let mut reader =
            ModelReader { kernel, launch, idioms: &idioms, uses: &uses, formulas, strides, parts, accesses };
        reader.body(&kernel.body, Formula::truth(true));
        reader
    };
    let mut strides = FxHashMap::default();
    let mut reader = walk(&strides);
    for _ in 1..MOST_WALKS {
        if reader.strides == strides {
            break;
        }
        strides = std::mem::take(&mut reader.strides);
        reader = walk(&strides);
    }
    (reader.accesses, reader.parts)
}

struct ModelReader<'a> {
    kernel: &'a Kernel,
    launch: &'a SymbolicLaunch,
    idioms: &'a Idioms<'a>,
    uses: &'a [ValueUses],
    formulas: Vec<Option<Formula>>,
    /// What a loop's nameless variable is always a multiple of. Compilers count in bytes, where people count elements.
    strides: FxHashMap<Value, u64>,
    parts: NamedParts,
    accesses: FxHashMap<Site, ReadAccess>,
}

/// The ways out of a statement but its end, by the label that they lead to. A return has none.
type WaysOut = IndexMap<Option<Label>, WayOut>;

#[derive(Clone)]
struct WayOut {
    /// Given that the statement is reached.
    condition: Formula,
    values: Vec<Formula>,
}

impl ModelReader<'_> {
    fn formula(&self, value: Value) -> Formula {
        self.formulas[value.index()].clone().unwrap_or_else(|| Formula::word("?"))
    }

    fn source_name(&self, value: Value) -> Option<Arc<str>> {
        self.kernel.values[value.index()].name.clone()
    }

    /// What IR without debug information calls the result of an instruction.
    fn ir_name(&self, value: Value) -> Option<Arc<str>> {
        self.kernel.values[value.index()].origin.clone().filter(|name| name.starts_with('%') && !name.contains(' '))
    }

    fn define(&mut self, value: Value, mut formula: Formula) {
        let is_opaque =
            matches!(formula.kind(), FormulaKind::Loaded(..) | FormulaKind::Call(..) | FormulaKind::Named(_));
        if is_opaque && self.kernel.type_of(value) == Type::Pointer {
            formula = FormulaKind::Base(PointerBase { start: formula, unit: None, buffer: None }).into();
        }
        let uses = self.uses[value.index()];
        let most = if uses.count > 1 { WIDEST_REPEATED } else { WIDEST };
        // A name would hide the factor of an offset in bytes.
        let ir_name = || self.ir_name(value).filter(|_| formula.width() > most && formula.content() == 1);
        if let Some(name) = self.source_name(value).filter(|_| uses.is_own_variable).or_else(ir_name) {
            formula = self.parts.variable(&name, formula);
        }
        self.formulas[value.index()] = Some(self.parts.shortened(formula, most));
    }

    fn body(&mut self, body: &[Statement], mut here: Formula) -> WaysOut {
        let mut all = WaysOut::new();
        // For each label, whether some statement so far would lead there if it were reached.
        let mut tried = IndexMap::<Option<Label>, Formula>::new();
        for statement in body {
            checkpoint();
            let ways = self.statement(statement, &here);
            for (target, WayOut { condition, values }) in &ways {
                let others = tried.iter().filter(|(other, _)| *other != target).map(|(_, it)| it.negated());
                let condition = Formula::all(others.chain([condition.clone()]));
                let way = match all.get(target) {
                    Some(earlier) => WayOut {
                        condition: Formula::any([earlier.condition.clone(), condition]),
                        values: self.chosen(&tried[target], &earlier.values, values),
                    },
                    None => WayOut { condition, values: values.clone() },
                };
                all.insert(*target, WayOut { condition: self.parts.whole(way.condition, WIDEST), ..way });
            }
            for (target, WayOut { condition, .. }) in ways {
                // The name goes to the older tests, so that the nearest one stays in sight.
                here = Formula::all([self.parts.whole(here, WIDEST), condition.negated()]);
                let either = Formula::any(tried.get(&target).cloned().into_iter().chain([condition]));
                tried.insert(target, self.parts.whole(either, WIDEST));
            }
        }
        all
    }

    fn chosen(&mut self, test: &Formula, a: &[Formula], b: &[Formula]) -> Vec<Formula> {
        a.iter().zip(b).map(|(a, b)| self.parts.shortened(Formula::choice(test, a, b), 2 * WIDEST)).collect()
    }

    fn statement(&mut self, statement: &Statement, here: &Formula) -> WaysOut {
        let way = |target, values: Vec<_>| [(target, WayOut { condition: Formula::truth(true), values })].into();
        match statement {
            Statement::Do(instruction) => {
                self.instruction(instruction, here);
                WaysOut::new()
            }
            Statement::If { condition, then, otherwise, .. } => self.branch(*condition, [then, otherwise], here),
            Statement::Block { label, results, body } => {
                let mut ways = self.body(body, here.clone());
                let values = ways.shift_remove(&Some(*label)).into_iter().flat_map(|it| it.values);
                results.iter().zip(values).for_each(|(result, formula)| self.define(*result, formula));
                ways
            }
            Statement::Loop(repeat) => self.repeat(repeat, here),
            Statement::Break(label, values) | Statement::Continue(label, values) => {
                way(Some(*label), values.iter().map(|it| self.formula(*it)).collect())
            }
            Statement::Return => way(None, Vec::new()),
        }
    }

    fn branch(&mut self, condition: Value, [then, otherwise]: [&[Statement]; 2], here: &Formula) -> WaysOut {
        let test = self.formula(condition);
        let here = self.parts.whole(here.clone(), WIDEST);
        let if_true = self.body(then, Formula::all([here.clone(), test.clone()]));
        let if_false = self.body(otherwise, Formula::all([here, test.negated()]));
        let mut all = WaysOut::new();
        for target in if_true.keys().chain(if_false.keys()) {
            let sides = [&if_true, &if_false].map(|side| side.get(target));
            let [a, b] = sides.map(|side| side.map_or(Formula::truth(false), |it| it.condition.clone()));
            let values = match sides {
                [Some(a), Some(b)] => self.chosen(&test, &a.values, &b.values),
                [a, b] => a.or(b).map(|it| it.values.clone()).unwrap_or_default(),
            };
            all.insert(*target, WayOut { condition: Formula::choice(&test, &a, &b), values });
        }
        all
    }

    fn repeat(&mut self, Loop { label, parameters, initial, body, location }: &Loop, here: &Formula) -> WaysOut {
        let line = location.line;
        let mut variables = Vec::new();
        for (&value, &start) in parameters.iter().zip(initial) {
            let start = self.formula(start);
            let stride = self.strides.get(&value).copied().unwrap_or(1);
            let meaning = PartMeaning::Carried { value, line, initial: in_strides(&start, stride) };
            let ir_name = self.ir_name(value).filter(|_| stride == 1);
            let part = self.parts.insert(self.source_name(value).or(ir_name), meaning);
            let name = Formula::from(FormulaKind::Named(part));
            let base = start.split_pointer().map(|(base, _)| base);
            self.formulas[value.index()] = Some(match base {
                Some(base) => FormulaKind::Base(PointerBase { start: name, ..base }).into(),
                None => name.scaled(stride as i64),
            });
            variables.push((value, part, start, stride));
        }
        let mut ways = self.body(body, here.clone());
        if let Some(WayOut { condition, values }) = ways.shift_remove(&Some(*label)) {
            for ((value, part, start, stride), next) in variables.into_iter().zip(values) {
                let common = start.content().gcd(&next.minus(&self.formula(value)).content());
                // A narrower variable is no offset in bytes, so it is left as the IR has it.
                let may_scale = self.ir_name(value).is_none() || self.kernel.type_of(value) == Type::I64;
                if may_scale && self.source_name(value).is_none() && (2..1 << 31).contains(&common) {
                    self.strides.insert(value, common);
                }
                self.parts.set_step(part, LoopStep { next: in_strides(&next, stride), condition: condition.clone() });
            }
        }
        // A loop is taken to end, so the only way out of one is sure.
        let is_sure = ways.len() == 1;
        for way in ways.values_mut() {
            let meaning = PartMeaning::Leaves { label: *label, line, condition: way.condition.clone() };
            way.condition = if is_sure { Formula::truth(true) } else { self.parts.add(None, meaning) };
        }
        ways
    }

    fn instruction(&mut self, instruction: &Instruction, here: &Formula) {
        let Instruction { results, action, location, .. } = instruction;
        self.record_accesses(instruction, here);
        if let Action::Each { index, count, body } = action {
            let meaning = PartMeaning::Element { value: *index, line: location.line, count: self.formula(*count) };
            self.formulas[index.index()] = Some(self.parts.add(None, meaning));
            body.iter().for_each(|inner| self.instruction(inner, here));
        }
        let mut offset = 0;
        for &result in results {
            let formula = self.result(action, result, offset).unwrap_or_else(|| {
                let source = match action {
                    Action::Compute(Op::Unknown(what), _) | Action::Unsupported(what) => Some(what.clone()),
                    _ => None,
                };
                self.parts.add(self.source_name(result), PartMeaning::Untracked(result, source))
            });
            self.define(result, formula);
            offset += self.kernel.type_of(result).bytes() as i64;
        }
    }

    /// Of a load, it is the one that lies `offset` bytes on.
    fn result(&self, action: &Action, result: Value, offset: i64) -> Option<Formula> {
        let ty = self.kernel.type_of(result);
        let loaded = |access: &Access| {
            let pointer = self.formula(access.pointer).plus(&Formula::number(offset));
            access.texel.is_none().then(|| Formula::from(FormulaKind::Loaded(pointer, ty.bytes())))
        };
        match action {
            Action::Compute(..) if let Some(division) = self.idioms.division(result) => {
                let divisor = match division.divisor {
                    Divisor::Value(value) => self.formula(value),
                    Divisor::PowerOfTwo(power) => Formula::number(1 << power),
                };
                Some(operations::divide(&division, self.formula(division.dividend), divisor))
            }
            Action::Compute(op, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|&it| (self.formula(it), self.kernel.type_of(it).bits())).collect();
                operations::compute(op, &operands, ty, &self.kernel.interface, self.launch)
            }
            Action::Load(access) => loaded(access),
            Action::Update(access, update, operands) => {
                let word = match update {
                    Update::Integer(op) => words::word_for(words::BINARY, &words::with_sign(*op, Sign::Signed)),
                    Update::Float(op) => words::word_for(words::FLOAT, op),
                    _ => words::word_for(words::UPDATES, update),
                };
                let operands = [loaded(access)?].into_iter().chain(operands.iter().map(|it| self.formula(*it)));
                Some(Formula::call(format!("atomic_{}", word?), operands))
            }
            Action::Collective(it) => {
                Some(operations::collective(it.kind, self.formula(it.operand), |it| self.formula(it)))
            }
            _ => None,
        }
    }

    fn record_accesses(&mut self, Instruction { results, action, sites, names, .. }: &Instruction, here: &Formula) {
        let bytes =
            |values: &[Value]| Formula::number(values.iter().map(|it| self.kernel.type_of(*it).bytes() as i64).sum());
        let object = action.object_access();
        let mut all = Vec::new();
        match action {
            Action::Store(access, values) => all.push((SiteRole::Main, access, bytes(values))),
            Action::Update(access, _, values) if results.is_empty() => {
                all.push((SiteRole::Main, access, bytes(values.get(..1).unwrap_or_default())));
            }
            Action::Load(access) | Action::Update(access, ..) => all.push((SiteRole::Main, access, bytes(results))),
            Action::Transfer(transfer) => {
                for (role, side) in [(SiteRole::Source, &transfer.from), (SiteRole::Main, &transfer.to)] {
                    all.extend(side.as_ref().map(|side| (role, &side.access, self.formula(side.length))));
                }
            }
            _ => {}
        }
        all.extend(
            object.as_ref().map(|it| (SiteRole::Mbarrier, &it.access, Formula::number(ObjectAccess::BYTES as i64))),
        );
        for (role, access, size) in all {
            let pointer_name = names.as_ref().and_then(|names| match (role, action) {
                (SiteRole::Source, _) => names.source.clone(),
                (SiteRole::Mbarrier, Action::Transfer(_)) => None,
                _ => names.pointer.clone(),
            });
            let read = ReadAccess {
                pointer: self.formula(access.pointer),
                texel: access.texel.map(|texel| texel.map(|it| self.formula(it)).into()),
                size: if access.texel.is_some() { Formula::number(1) } else { size },
                guard: Formula::all([here.clone()].into_iter().chain(access.mask.map(|mask| self.formula(mask)))),
                operands: access.texel.into_iter().flatten().chain([access.pointer]).collect(),
                value_name: names.as_ref().and_then(|names| names.value.clone()),
                pointer_name,
            };
            self.accesses.insert(sites[role], read);
        }
    }
}

fn in_strides(formula: &Formula, stride: u64) -> Formula {
    formula
        .divided(stride)
        .unwrap_or_else(|| FormulaKind::Infix(formula.clone(), "/", Formula::number(stride as i64)).into())
}
