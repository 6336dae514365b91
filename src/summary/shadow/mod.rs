//! Instruments a model for one kind of flaw at a time, as a sanitizer would, so that the executor needs no rules for it.
//!
//! Each value on a route gets a shadow, which is true only if the value is free of the flaw. A narrow offset also gets
//! a wide twin: the same arithmetic in 64 bits.
//!
//! Claim: in a run with a misuse, some `Watch` fails no later than the first one.
//!
//! Why: a flaw reaches a use along a route. Within a thread's registers the shadows follow it. Where a route leads
//! through memory or to another thread, the value is watched as it is handed over, so what arrives needs no shadow.

mod companions;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::Watched;
use crate::analysis::{DecisiveUse, Overlaps, Routes, moves};
use crate::ir::*;
use crate::model::{Body, Kernel, Loop, Statement, walk, walk_instructions};

/// `None` if nothing is watched. Only the `doubtful` reads may find memory unwritten.
pub fn instrument(
    kernel: &Kernel,
    watched: Watched,
    overlaps: &Overlaps,
    doubtful: &FxHashSet<Site>,
) -> Option<Kernel> {
    let flaws = Flaw::ALL.into_iter().filter(|flaw| *flaw != Flaw::Stuck && watched.flaws.contains(*flaw));
    flaws.fold(None, |so_far: Option<Kernel>, flaw| {
        let kernel = so_far.as_ref().unwrap_or(kernel);
        // Replay follows wrapped offsets in every run, and knows nothing of what may overlap.
        let overlaps = if flaw == Flaw::Wrapped { &Overlaps::default() } else { overlaps };
        let routes = (flaw <= Flaw::Wrapped).then(|| Routes::of(kernel, flaw, overlaps));
        let mut instrumenter = Instrumenter {
            kernel,
            flaw,
            is_at_origin: watched.at_origin.contains(flaw),
            suspects: routes.as_ref().map(|routes| suspects(kernel, flaw, routes, doubtful)).unwrap_or_default(),
            doubtful,
            awaits_lanes: kernel.find_instruction(|it| awaits_lanes(flaw, &it.action)).is_some(),
            routes: routes.as_ref(),
            values: kernel.values.clone(),
            shadows: FxHashMap::default(),
            twins: FxHashMap::default(),
            carried: FxHashMap::default(),
            code: Vec::new(),
            location: kernel.interface.location.clone(),
        };
        let body = instrumenter.body(&kernel.body);
        Some(Kernel {
            body,
            values: instrumenter.values,
            interface: kernel.interface.clone(),
            sites: kernel.sites.clone(),
        })
    })
}

/// What a block or a loop receives beside one of its own values.
#[derive(Clone, Copy)]
enum Companion {
    Shadow,
    Twin,
    /// The shadow of a narrow offset that is judged on the way in, and so needs no twin.
    Verdict(Sign),
}

struct Instrumenter<'k> {
    kernel: &'k Kernel,
    flaw: Flaw,
    /// A flaw is watched where it arises, and not where it is used.
    is_at_origin: bool,
    /// Something in the kernel has the flaw if a lane does not come to it.
    awaits_lanes: bool,
    /// `None` for a flaw of masks.
    routes: Option<&'k Routes<'k>>,
    suspects: FxHashSet<Value>,
    doubtful: &'k FxHashSet<Site>,
    values: Vec<ValueInfo>,
    /// A value that has none is free of the flaw.
    shadows: FxHashMap<Value, Value>,
    twins: FxHashMap<Value, Value>,
    /// For each label, what it receives in addition, each with the position of the value that it goes with.
    carried: FxHashMap<Label, Vec<(usize, Companion)>>,
    /// What comes before the next statement.
    code: Vec<Instruction>,
    location: Location,
}

fn mask_of(action: &Action) -> Option<Value> {
    match *action {
        Action::Collective(Collective { lanes, .. }) => lanes,
        Action::Barrier(Barrier { members: Members::Lanes(mask), .. }) => Some(mask),
        _ => None,
    }
}

fn awaits_lanes(flaw: Flaw, action: &Action) -> bool {
    match flaw {
        Flaw::Stray => matches!(action, Action::Collective(Collective { kind: CollectiveKind::Shuffle(_), .. })),
        Flaw::Unwritten => false,
        _ => mask_of(action).is_some(),
    }
}

fn may_be_undefined(op: &Op) -> bool {
    use BinaryOp::{Div, Rem, ShiftLeft, ShiftRight};
    match op {
        Op::Binary(Div(_) | Rem(_) | ShiftLeft | ShiftRight(_), _) => true,
        Op::Binary(_, flags) | Op::Cast(_, flags) => *flags != Flags::NONE,
        _ => false,
    }
}

/// The values on a route whose shadows may be false. Loops need to know before their bodies are instrumented.
fn suspects(kernel: &Kernel, flaw: Flaw, routes: &Routes, doubtful: &FxHashSet<Site>) -> FxHashSet<Value> {
    let moves = moves(kernel);
    let mut suspects: FxHashSet<_> =
        moves.iter().map(|(to, _)| **to).filter(|to| routes.is_narrow_offset(*to)).collect();
    loop {
        let before = suspects.len();
        walk_instructions(&kernel.body, &mut |Instruction { action, results, sites, .. }| {
            if flaw == Flaw::Unwritten && matches!(action, Action::Load(_)) && doubtful.contains(&sites[SiteRole::Main])
            {
                suspects.extend(results.iter().filter(|result| routes.is_on_route(**result)));
            }
            let Some(&result) = results.first().filter(|result| routes.is_on_route(**result)) else { return };
            let is_suspect = match action {
                Action::Compute(op, operands) => {
                    flaw == Flaw::Undefined && may_be_undefined(op)
                        || flaw == Flaw::Unwritten && op.is_unwritten()
                        || routes.is_narrow_offset(result) && !routes.is_leaf(result)
                        || routes.carriers(op, operands, result).iter().any(|it| suspects.contains(it))
                }
                Action::Collective(it) => flaw == Flaw::Stray && matches!(it.kind, CollectiveKind::Shuffle(_)),
                _ => false,
            };
            suspects.extend(is_suspect.then_some(result));
        });
        let moved = moves.iter().filter(|(to, from)| routes.is_on_route(**to) && suspects.contains(from));
        suspects.extend(moved.map(|(to, _)| **to).collect_vec());
        if suspects.len() == before {
            return suspects;
        }
    }
}

/// The parameters to which each iteration adds the same. Their twins have closed forms as they do.
fn counters(repeat: &Loop) -> FxHashSet<Value> {
    let mut varying: FxHashSet<Value> = repeat.parameters.iter().copied().collect();
    let mut roots: FxHashMap<Value, Value> = repeat.parameters.iter().map(|it| (*it, *it)).collect();
    let mut counters = varying.clone();
    walk(&repeat.body, &mut |statement| match statement {
        Statement::Do(Instruction { action: Action::Compute(op, operands), results, .. }) => {
            let (moving, fixed): (Vec<Value>, Vec<Value>) = operands.iter().partition(|it| varying.contains(it));
            if let (Op::Binary(how @ (BinaryOp::Add | BinaryOp::Sub), _), [from], [_]) = (op, &moving[..], &fixed[..])
                && (*how == BinaryOp::Add || operands[0] == *from)
                && let Some(&root) = roots.get(from)
            {
                roots.insert(results[0], root);
            }
            varying.extend(results.iter().filter(|_| !moving.is_empty() || operands.is_empty() && !op.is_leaf()));
        }
        Statement::Do(Instruction { results, .. })
        | Statement::Block { results, .. }
        | Statement::Loop(Loop { parameters: results, .. }) => varying.extend(results),
        Statement::Continue(label, values) if *label == repeat.label => {
            let others = repeat.parameters.iter().zip(values).filter(|(own, next)| roots.get(next) != Some(own));
            others.for_each(|(parameter, _)| _ = counters.remove(parameter));
        }
        _ => {}
    });
    counters
}

impl Instrumenter<'_> {
    fn body(&mut self, body: &[Statement]) -> Body {
        let mut instrumented = Body::new();
        for statement in body {
            let statement = self.statement(statement, &mut instrumented);
            instrumented.extend(self.code.drain(..).map(Statement::Do).chain(statement));
        }
        instrumented
    }

    /// Gives the statement, unless it is an instruction. What must precede it is in `before` or in the pending code.
    fn statement(&mut self, statement: &Statement, before: &mut Body) -> Option<Statement> {
        Some(match statement {
            Statement::Do(instruction) => {
                self.instruction(instruction);
                return None;
            }
            Statement::If { id, condition, then, otherwise, location } => {
                self.location = location.clone();
                if self.routes.is_some_and(Routes::counts_branches) {
                    self.require(self.shadows.get(condition).copied());
                }
                before.extend(self.code.drain(..).map(Statement::Do));
                let [then, otherwise] = [then, otherwise].map(|side| self.body(side));
                Statement::If { id: *id, condition: *condition, then, otherwise, location: location.clone() }
            }
            Statement::Block { label, results, body } => {
                let results = self.receive(*label, results, |_| true);
                Statement::Block { label: *label, results, body: self.body(body) }
            }
            Statement::Loop(repeat) => {
                let counters = counters(repeat);
                let parameters = self.receive(repeat.label, &repeat.parameters, |it| counters.contains(&it));
                let initial = self.send(repeat.label, &repeat.initial);
                before.extend(self.code.drain(..).map(Statement::Do));
                for parameter in repeat.parameters.iter().filter(|it| !counters.contains(it)) {
                    self.widen(*parameter);
                }
                let body = self.body(&repeat.body);
                Statement::Loop(Loop {
                    label: repeat.label,
                    parameters,
                    initial,
                    body,
                    location: repeat.location.clone(),
                })
            }
            Statement::Break(label, values) => Statement::Break(*label, self.send(*label, values)),
            Statement::Continue(label, values) => Statement::Continue(*label, self.send(*label, values)),
            Statement::Return => Statement::Return,
        })
    }

    /// The receivers, and then their companions.
    fn receive(&mut self, label: Label, receivers: &Values, keeps_twin: impl Fn(Value) -> bool) -> Values {
        let mut all = receivers.clone();
        let mut companions = Vec::new();
        for (position, &receiver) in receivers.iter().enumerate().filter(|(_, it)| self.suspects.contains(it)) {
            let narrow = self.routes.filter(|routes| routes.is_narrow_offset(receiver));
            let judged = narrow.filter(|_| !keeps_twin(receiver)).map(|routes| routes.sign_of(receiver));
            companions.push((position, judged.map_or(Companion::Shadow, Companion::Verdict)));
            companions.extend((narrow.is_some() && judged.is_none()).then_some((position, Companion::Twin)));
        }
        for &(position, companion) in &companions {
            let is_twin = matches!(companion, Companion::Twin);
            let value = self.new_value(if is_twin { Type::I64 } else { Type::BOOL });
            if is_twin { &mut self.twins } else { &mut self.shadows }.insert(receivers[position], value);
            all.push(value);
        }
        self.carried.insert(label, companions);
        all
    }

    fn send(&mut self, label: Label, values: &Values) -> Values {
        let companions = self.carried[&label].clone();
        let companion = |(position, companion): (usize, Companion)| {
            let value = values[position];
            let shadow = match companion {
                Companion::Twin => return self.twins[&value],
                Companion::Shadow => self.shadows.get(&value).copied(),
                Companion::Verdict(sign) => self.judge(value, sign),
            };
            self.or_true(shadow)
        };
        values.iter().copied().chain(companions.into_iter().map(companion)).collect()
    }

    fn instruction(&mut self, instruction: &Instruction) {
        self.location = instruction.location.clone();
        self.watch_masks(&instruction.action);
        self.routes.inspect(|routes| self.watch_operands(routes, instruction));
        if let Action::Each { index, count, body } = &instruction.action {
            let outer = std::mem::take(&mut self.code);
            self.widen(*index);
            body.iter().for_each(|inner| self.instruction(inner));
            let action = Action::Each { index: *index, count: *count, body: std::mem::replace(&mut self.code, outer) };
            return self.code.push(Instruction::new(Values::new(), action, instruction.location.clone()));
        }
        if let Some(routes) = self.routes.filter(|_| self.flaw == Flaw::Unwritten) {
            self.watch_reads(routes, instruction);
        }
        self.code.push(instruction.clone());
        let Some(routes) = self.routes else { return };
        for &result in instruction.results.iter().filter(|result| routes.is_on_route(**result)) {
            let shadow = match &instruction.action {
                Action::Compute(op, operands) => self.compute_shadow(routes, op, operands, result),
                Action::Collective(collective) if self.suspects.contains(&result) => self.shuffle_shadow(collective),
                _ => None,
            };
            self.shadows.extend(shadow.map(|shadow| (result, shadow)));
            if !self.twins.contains_key(&result) {
                self.widen(result);
            }
        }
    }

    /// A lane whose path leads to a collective gets there only if it is not held up on the way. So no warp may be
    /// split at a barrier without a mask, or at a collective of the block.
    fn watch_masks(&mut self, action: &Action) {
        let holds_up = match action {
            Action::Barrier(_) => true,
            Action::Collective(collective) => collective.scope > Scope::Warp,
            _ => false,
        };
        match (self.flaw, mask_of(action)) {
            (Flaw::Unnamed, Some(mask)) => self.watch(Watch::Names(mask)),
            (Flaw::Unmatched, Some(mask)) => self.watch(Watch::Meets(mask)),
            (Flaw::Unmatched | Flaw::Stray, None) if holds_up && self.awaits_lanes => {
                let whole = self.emit(Op::Constant(u64::MAX), Values::new(), Type::I64);
                self.watch(Watch::Meets(whole));
            }
            _ => {}
        }
    }

    /// A load's results get shadows. What an atomic or a copy reads goes back into memory, and is watched at once.
    fn watch_reads(&mut self, routes: &Routes, Instruction { action, results, sites, .. }: &Instruction) {
        let is_doubtful = |role| self.doubtful.contains(&sites[role]);
        let is_on_route = |value: &Value| routes.is_on_route(*value);
        match action {
            Action::Load(access) if is_doubtful(SiteRole::Main) => {
                let mut start = 0;
                for &result in results {
                    let bytes = self.kernel.type_of(result).bytes();
                    if is_on_route(&result) {
                        let [start, bytes] =
                            [start, bytes].map(|it| self.emit(Op::Constant(it), Values::new(), Type::I64));
                        let pointer = self.emit(Op::Offset, smallvec![access.pointer, start], Type::Pointer);
                        let shadow = self.is_written(pointer, bytes, access.mask);
                        let shadow = self.originate(Some(shadow));
                        self.shadows.extend(shadow.map(|shadow| (result, shadow)));
                    }
                    start += bytes;
                }
            }
            Action::Update(access, update, operands)
                if is_doubtful(SiteRole::Main)
                    && (results.iter().any(is_on_route)
                        || *update != Update::Exchange && routes.leads_through(access.pointer)) =>
            {
                let moved = if results.is_empty() { &operands[..1] } else { results };
                let bytes = moved.iter().map(|value| self.kernel.type_of(*value).bytes()).sum();
                let bytes = self.emit(Op::Constant(bytes), Values::new(), Type::I64);
                let shadow = self.is_written(access.pointer, bytes, access.mask);
                self.require(Some(shadow));
            }
            Action::Transfer(transfer)
                if let Transfer { from: Some(from), to: Some(to), .. } = &**transfer
                    && is_doubtful(SiteRole::Source)
                    && routes.leads_through(to.access.pointer) =>
            {
                let shadow = self.is_written(from.access.pointer, from.length, from.access.mask);
                self.require(Some(shadow));
            }
            _ => {}
        }
    }

    fn is_written(&mut self, pointer: Value, bytes: Value, mask: Option<Value>) -> Value {
        let shadow = self.new_value(Type::BOOL);
        let mut instruction = Instruction::new(
            smallvec![shadow],
            Action::Watch(Watch::Written { pointer, bytes }),
            self.location.clone(),
        );
        instruction.sites.set(SiteRole::Main, self.kernel.misuse_site(&self.location));
        self.code.push(instruction);
        self.unless_masked(shadow, mask)
    }

    fn watch_operands(&mut self, routes: &Routes, instruction: &Instruction) {
        for DecisiveUse { value, mask } in routes.usages(&instruction.action) {
            self.require_unless_masked(self.shadows.get(&value).copied(), mask);
        }
        let mask = instruction.action.accesses().last().and_then(|(access, _)| access.mask);
        // A shadow can be shuffled along with its value.
        let shuffled = match instruction.action {
            Action::Collective(it) if self.suspects.contains(&instruction.results[0]) => Some(it.operand),
            _ => None,
        };
        for value in routes.handed_over(instruction).into_iter().filter(|value| Some(*value) != shuffled) {
            let shadow = self.judge(value, routes.sign_of(value));
            self.require_unless_masked(shadow, mask);
        }
    }

    /// The shadow with which a value that may have just become flawed goes on.
    fn originate(&mut self, shadow: Option<Value>) -> Option<Value> {
        if self.is_at_origin {
            self.require(shadow);
        }
        shadow.filter(|_| !self.is_at_origin)
    }

    fn require_unless_masked(&mut self, shadow: Option<Value>, mask: Option<Value>) {
        let shadow = shadow.map(|shadow| self.unless_masked(shadow, mask));
        self.require(shadow);
    }

    fn unless_masked(&mut self, shadow: Value, mask: Option<Value>) -> Value {
        let Some(mask) = mask else { return shadow };
        let yes = self.or_true(None);
        self.emit(Op::Select, smallvec![mask, shadow, yes], Type::BOOL)
    }

    fn require(&mut self, shadow: Option<Value>) {
        shadow.inspect(|shadow| self.watch(Watch::Holds(*shadow)));
    }

    fn watch(&mut self, watch: Watch) {
        let mut instruction = Instruction::new(Values::new(), Action::Watch(watch), self.location.clone());
        instruction.sites.set(SiteRole::Main, self.kernel.misuse_site(&self.location));
        self.code.push(instruction);
    }

    fn all(&mut self, shadows: impl IntoIterator<Item = Option<Value>>) -> Option<Value> {
        let both = |a, b| self.emit(Op::Binary(BinaryOp::And, Flags::NONE), smallvec![a, b], Type::BOOL);
        shadows.into_iter().flatten().unique().reduce(both)
    }

    fn or_true(&mut self, shadow: Option<Value>) -> Value {
        shadow.unwrap_or_else(|| self.emit(Op::Constant(1), Values::new(), Type::BOOL))
    }

    fn emit(&mut self, op: Op, operands: Values, ty: Type) -> Value {
        let result = self.new_value(ty);
        self.code.push(Instruction::new(smallvec![result], Action::Compute(op, operands), self.location.clone()));
        result
    }

    fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, name: None, origin: None });
        Value::new(self.values.len() - 1)
    }
}
