//! Loads, stores and atomics. The space in an opcode adds nothing to the pointer, and `.volatile` orders nothing.

use super::intrinsics;
use crate::front::ptx::syntax::{Instruction, Kind, Operand};
use crate::front::ptx::translator::Translator;
use crate::intrinsics::nvptx::memory::{ORDERINGS, SCOPES, update};
use crate::ir::*;

/// It is atomic if the opcode names an ordering, or else if `implied` is one.
fn access<'a>(
    translator: &mut Translator<'a, '_>,
    instruction: &Instruction,
    address: &'a Operand,
    implied: Option<Ordering>,
) -> Option<Access> {
    if instruction.has("volatile") {
        // Compilers write it for relaxed atomics too, on targets before sm_70.
        translator
            .builder
            .interface()
            .take_for_granted("`.volatile` accesses are plain, as in CUDA C++, and not atomic");
    }
    let scope = instruction.choose(SCOPES).unwrap_or(Scope::Device);
    let atomic = instruction.choose(ORDERINGS).or(implied).map(|ordering| Atomicity { scope, ordering });
    let (scalar, count) = instruction.elements()?;
    let access = Access { mask: translator.guard, atomic, ..Access::plain(translator.address(address)?) };
    Some(translator.builder.aligned(access, scalar.ty().bytes() * count as u64))
}

/// The runs of a vector's lanes that are not `_`, each with the lane at which it starts.
fn runs(operand: &Operand, count: usize) -> Vec<(usize, usize)> {
    let is_sink =
        |lane: usize| operand.items().len() == count && count > 1 && operand.items()[lane].name() == Some("_");
    let lanes: Vec<_> = (0..count).collect();
    lanes.split(|&lane| is_sink(lane)).filter_map(|run| Some((*run.first()?, run.len()))).collect()
}

fn at_lane(translator: &mut Translator<'_, '_>, access: &Access, lane: usize, ty: Type) -> Access {
    let pointer = translator.builder.offset_constant(access.pointer, lane as u64 * ty.bytes());
    Access { pointer, alignment: access.alignment.filter(|_| lane == 0), ..access.clone() }
}

pub fn load<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, address] = instruction.operands.first_chunk()?;
    let (scalar, count) = instruction.elements()?;
    let whole = access(translator, instruction, address, None)?;
    let mut values = vec![translator.builder.constant(scalar.ty(), 0); count];
    for (start, length) in runs(destination, count) {
        let part = at_lane(translator, &whole, start, scalar.ty());
        let loaded = translator.builder.emit(Action::Load(part), &vec![scalar.ty(); length]);
        values[start..start + length].copy_from_slice(&loaded);
    }
    if count == 1 && destination.items().len() > 1 {
        values = translator.regroup(&values, scalar, destination.items().len())?;
    }
    translator.write_lanes(destination, &values, scalar.extension())
}

pub fn store<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    if instruction.has("bulk") {
        return intrinsics::without_result(translator, instruction);
    } else if instruction.has("async") {
        return signalling(translator, instruction, None);
    }
    let [address, source] = instruction.operands.first_chunk()?;
    let (scalar, count) = instruction.elements()?;
    let whole = access(translator, instruction, address, None)?;
    for (start, length) in runs(source, count) {
        let values = match source.items() {
            _ if length == count => translator.read_vector(source, (scalar, count))?,
            items => {
                items[start..start + length].iter().map(|it| translator.read(it, scalar)).collect::<Option<_>>()?
            }
        };
        let part = at_lane(translator, &whole, start, scalar.ty());
        translator.builder.effect(Action::Store(part, values));
    }
    Some(())
}

/// `atom old, [address], b[, c]`, or `red` with no result. Each lane of a vector is atomic by itself.
pub fn atomic<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    if instruction.has("async") {
        return signalling(translator, instruction, Some(Ordering::Relaxed));
    }
    let (destination, operands) = instruction.operands.split_at_checked((instruction.stem() == "atom").into())?;
    let (address, sources) = operands.split_first()?;
    let (scalar, count) = instruction.elements()?;
    let how = instruction.words().find_map(|word| update(word, scalar.extension(), scalar.kind == Kind::Float))?;
    let sources = sources.get(..if how == Update::CompareExchange { 2 } else { 1 })?;
    let sources: Vec<_> =
        sources.iter().map(|it| translator.read_vector(it, (scalar, count))).collect::<Option<_>>()?;
    let is_modelled = scalar.kind != Kind::Packed && (how != Update::CompareExchange || count == 1);
    let whole = access(translator, instruction, address, Some(Ordering::Relaxed))?;
    let mut old = Values::new();
    for lane in 0..count {
        let part = at_lane(translator, &whole, lane, scalar.ty());
        let operands = sources.iter().map(|source| source[lane]).collect();
        let action = Action::Update(part, if is_modelled { how } else { Update::Other }, operands);
        old.extend(translator.builder.emit(action, &[scalar.ty()]));
    }
    destination.iter().try_for_each(|destination| translator.write_lanes(destination, &old, scalar.extension()))
}

/// `[address], value, [barrier]`: a write to another block that takes its bytes off that block's barrier.
fn signalling<'a>(
    translator: &mut Translator<'a, '_>,
    instruction: &'a Instruction,
    implied: Option<Ordering>,
) -> Option<()> {
    let [address, _, barrier] = instruction.exactly()?;
    let (scalar, count) = instruction.elements()?;
    let length = translator.builder.constant(Type::I64, scalar.ty().bytes() * count as u64);
    let to = Some(CopySide { access: access(translator, instruction, address, implied)?, length });
    let completion = Completion::Mbarrier(translator.address(barrier)?);
    translator.builder.transfer(to, None, None, completion);
    Some(())
}
