//! Takes the memory out of a host's model: each load becomes an input, and each store goes.
//!
//! The logs stay, and so do small local arrays whose every access is in plain sight, such as a table of block sizes.
//!
//! Claim: the result allows all that the model does, since an input may be anything.

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer_of;
use crate::analysis::{BufferSet, PointsTo, moves};
use crate::ir::*;
use crate::model::{Body, Kernel, Statement, edit_bodies, walk_instructions};

const LARGEST_TABLE: u64 = 1024;

struct Rewriter<'a> {
    model: &'a Kernel,
    points_to: PointsTo,
    kept: BufferSet,
    /// The stack slots that functions with no body write.
    outputs: BufferSet,
}

pub fn without_memory(model: &Kernel, launches: HostLog) -> Kernel {
    let points_to = PointsTo::of(model);
    let mut outputs = BufferSet::default();
    let log = buffer_of(model, HostLog::Outputs);
    walk_instructions(&model.body, &mut |instruction| match &instruction.action {
        Action::Store(access, values) if log.is_some_and(|log| points_to.at(access.pointer).names(log)) => {
            outputs.extend(&points_to.at(values[0]).named());
        }
        _ => {}
    });
    let mut values = model.values.clone();
    walk_instructions(&model.body, &mut |Instruction { action, results, .. }| {
        if let (Action::Load(access), &[loaded]) = (action, &results[..])
            && let Some(&[slot]) = points_to.at(access.pointer).buffers()
            && let slot = model.interface.buffer(slot)
            && slot.size == Some(model.type_of(loaded).bytes())
            && !slot.name.is_empty()
        {
            // An inlined function's slot is called `NAME.i`, with a number.
            values[loaded.index()].origin.get_or_insert_with(|| slot.name.split('.').next().unwrap_or_default().into());
        }
    });
    let logs = [launches, HostLog::Allocations].into_iter().filter_map(|log| buffer_of(model, log));
    let kept = logs.chain(local_tables(model, &points_to)).collect();
    let rewriter = Rewriter { model, points_to, kept, outputs };
    let mut body = model.body.clone();
    edit_bodies(&mut body, &mut |body| rewriter.rewrite(body));
    Kernel { body, values, interface: model.interface.clone(), sites: model.sites.clone() }
}

/// The slots that are written only by stores to them alone, and by copies of constants.
fn local_tables(model: &Kernel, points_to: &PointsTo) -> Vec<BufferId> {
    let interface = &model.interface;
    let only = |access: &Access| points_to.at(access.pointer).buffers().filter(|it| it.len() == 1).map(|it| it[0]);
    let mut obscure = points_to.escaped(model).named();
    walk_instructions(&model.body, &mut |Instruction { action, .. }| {
        let is_constant =
            |from: &CopySide| only(&from.access).is_some_and(|id| interface.buffer(id).contents.is_some());
        let is_plain = match action {
            Action::Load(_) | Action::Store(..) => true,
            Action::Transfer(copy) => copy.from.iter().all(is_constant),
            _ => false,
        };
        for (access, writes) in action.accesses() {
            if writes && !(is_plain && only(access).is_some()) {
                obscure.extend(&points_to.at(access.pointer).named());
            }
        }
    });
    let is_small = |it: &Buffer| it.space == Space::Private && it.size.is_some_and(|size| size <= LARGEST_TABLE);
    interface.buffer_ids().filter(|id| is_small(interface.buffer(*id)) && !obscure.names(*id)).collect()
}

impl Rewriter<'_> {
    fn rewrite(&self, body: &mut Body) {
        for statement in std::mem::take(body) {
            match statement {
                Statement::Do(instruction) => {
                    body.extend(self.instruction(&instruction).into_iter().map(Statement::Do))
                }
                other => body.push(other),
            }
        }
    }

    fn instruction(&self, instruction: &Instruction) -> Vec<Instruction> {
        let interface = &self.model.interface;
        let buffers = |access: &Access| self.points_to.at(access.pointer).buffers().filter(|it| !it.is_empty());
        let all = |access: &Access, test: &dyn Fn(BufferId) -> bool| {
            buffers(access).is_some_and(|it| it.iter().copied().all(test))
        };
        let op = match &instruction.action {
            Action::Compute(..) | Action::Unsupported(_) => return vec![instruction.clone()],
            Action::Store(access, _) if all(access, &|id| self.kept.names(id)) => {
                return vec![instruction.clone()];
            }
            Action::Load(access)
                if all(access, &|id| self.kept.names(id) || interface.buffer(id).contents.is_some()) =>
            {
                return vec![instruction.clone()];
            }
            Action::Transfer(copy) if copy.to.as_ref().is_some_and(|to| all(&to.access, &|id| self.kept.names(id))) => {
                return vec![instruction.clone()];
            }
            // What the function has put on its own stack is no input, though it is not known.
            Action::Load(access)
                if all(access, &|id| interface.buffer(id).space == Space::Private && !self.outputs.names(id)) =>
            {
                Op::Unknown("what the host keeps on its stack".into())
            }
            _ => Op::Any,
        };
        instruction.results.iter().map(|result| define(*result, op.clone(), &instruction.location)).collect()
    }
}

pub fn define(result: Value, op: Op, location: &Location) -> Instruction {
    Instruction::new([result].into_iter().collect(), Action::Compute(op, Values::new()), location.clone())
}

/// What each value is computed from.
pub struct Dependences(FxHashMap<Value, Vec<Value>>);

impl Dependences {
    pub fn of(model: &Kernel, follows: fn(&Action) -> bool) -> Self {
        let mut operands = FxHashMap::<Value, Vec<Value>>::default();
        moves(model).into_iter().for_each(|(to, from)| operands.entry(*to).or_default().push(*from));
        walk_instructions(&model.body, &mut |Instruction { action, results, .. }| {
            if follows(action) {
                operands.extend(results.iter().map(|result| (*result, action.operands().to_vec())));
            }
        });
        Self(operands)
    }

    /// These values, and all that they are computed from.
    pub fn sources(&self, of: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        let mut pending = Vec::from_iter(of);
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(self.0.get(&value).into_iter().flatten());
            }
        }
        found
    }
}

/// Where this address is put in memory, from which anything may launch the kernel.
pub fn escape_of(model: &Kernel, address: u64) -> Option<Location> {
    let mut constants = Vec::new();
    walk_instructions(&model.body, &mut |instruction| match instruction.action {
        Action::Compute(Op::Constant(bits), _)
            if bits == address && model.type_of(instruction.results[0]) == Type::Pointer =>
        {
            constants.push(instruction.results[0]);
        }
        _ => {}
    });
    let mut stores = Vec::new();
    walk_instructions(&model.body, &mut |instruction| {
        if let Action::Store(_, values) | Action::Update(_, _, values) = &instruction.action {
            stores.push((values, &instruction.location));
        }
    });
    let dependences = Dependences::of(model, |action| !matches!(action, Action::Compute(Op::Compare(_), _)));
    let escapes = |stores: &[(&Values, &Location)]| {
        let stored = stores.iter().flat_map(|(values, _)| values.iter().copied());
        let sources = dependences.sources(stored);
        constants.iter().any(|constant| sources.contains(constant))
    };
    let first = (!constants.is_empty() && escapes(&stores)).then(|| stores.chunks(1).find(|store| escapes(store)))?;
    Some(first?[0].1.clone())
}
