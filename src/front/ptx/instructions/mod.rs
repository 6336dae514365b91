//! The meaning of each instruction, as a table from the first word of its opcode.
//!
//! What has an intrinsic of its own is handed to `intrinsics::nvptx`, so that both spellings mean the same.

mod arithmetic;
mod bits;
mod comparisons;
mod control;
mod intrinsics;
mod memory;
mod moves;

use super::syntax::{Instruction, Operand, Scalar};
use super::translator::Translator;
use crate::intrinsics::nvptx::{self, Operation};
use crate::ir::{Sign, Type, Values};

/// Emits an instruction. `None` if this variant, or these operands, are not understood.
type Meaning = for<'a> fn(&mut Translator<'a, '_>, &'a Instruction) -> Option<()>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// It only sets registers, so a variant that is not modelled is still a function of its operands.
    Pure,
    /// Its meaning heeds [`Translator::guard`].
    Guarded,
    /// A guard puts a branch around it.
    Effect,
}

const VIDEO: &[&str] = &[
    "vadd",
    "vadd2",
    "vadd4",
    "vsub",
    "vsub2",
    "vsub4",
    "vabsdiff",
    "vabsdiff2",
    "vabsdiff4",
    "vmin",
    "vmin2",
    "vmin4",
    "vmax",
    "vmax2",
    "vmax4",
    "vavrg2",
    "vavrg4",
    "vset",
    "vset2",
    "vset4",
    "vshl",
    "vshr",
    "vmad",
];

const INSTRUCTIONS: &[(&[&str], Class, Meaning)] = &[
    (&["mov"], Class::Pure, moves::copy),
    (&["add", "addc", "sub", "subc"], Class::Pure, arithmetic::add),
    (&["ld", "ldu"], Class::Guarded, memory::load),
    (&["st"], Class::Guarded, memory::store),
    (&["mul", "mad", "madc"], Class::Pure, arithmetic::multiply),
    (&["div", "rem", "min", "max"], Class::Pure, arithmetic::binary),
    (&["neg", "abs"], Class::Pure, arithmetic::unary),
    (&["fma", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"], Class::Pure, arithmetic::float),
    (&["and", "or", "xor", "not", "cnot"], Class::Pure, bits::logic),
    (&["shl", "shr"], Class::Pure, bits::shift),
    (&["bfe"], Class::Pure, bits::extract),
    (&["bfi"], Class::Pure, bits::insert),
    (&["lop3"], Class::Pure, bits::truth_table),
    (&["setp", "set"], Class::Pure, comparisons::compare),
    (&["selp", "slct"], Class::Pure, comparisons::select),
    (&["cvt"], Class::Pure, moves::convert),
    (&["cvta"], Class::Pure, moves::convert_address),
    (&["bra"], Class::Guarded, control::branch),
    (&["brx"], Class::Effect, control::branch_indexed),
    (&["call"], Class::Effect, |translator, instruction| translator.call(instruction)),
    (&["ret"], Class::Effect, control::leave),
    (&["trap"], Class::Effect, control::trap),
    (&["atom", "red"], Class::Guarded, memory::atomic),
    (&["mul24", "mad24", "sad", "popc", "clz", "brev", "bfind", "prmt", "bmsk"], Class::Pure, intrinsics::integer),
    (&["dp4a", "dp2a", "fns", "shf", "szext"], Class::Pure, intrinsics::integer),
    (&["mapa", "getctarank", "isspacep"], Class::Pure, intrinsics::with_result),
    (&["shfl", "vote", "match"], Class::Effect, intrinsics::with_mask),
    (&["redux", "elect", "activemask", "ldmatrix", "movmatrix", "mma"], Class::Effect, intrinsics::with_result),
    (&["exit", "membar", "fence", "stmatrix", "discard"], Class::Effect, intrinsics::without_result),
    (&["wgmma"], Class::Effect, intrinsics::warpgroup),
    (&["tcgen05"], Class::Effect, intrinsics::tensor_cores),
    (&["bar", "barrier", "mbarrier"], Class::Effect, intrinsics::barrier),
    (&["wmma"], Class::Effect, intrinsics::tile),
    (&["cp"], Class::Effect, intrinsics::copy),
    (&["tex", "tld4", "suld", "sust", "sured"], Class::Effect, intrinsics::image),
    (&["copysign", "testp", "createpolicy", "txq", "suq", "istypep"], Class::Pure, opaque),
    (VIDEO, Class::Pure, opaque),
    (&["prefetch", "prefetchu", "applypriority", "nanosleep", "pmevent", "brkpt"], Class::Guarded, |_, _| Some(())),
    (&["setmaxnreg", "griddepcontrol"], Class::Guarded, |_, _| Some(())),
];

/// The first word of each opcode that has a meaning.
#[cfg(test)]
pub fn stems() -> Vec<&'static str> {
    INSTRUCTIONS.iter().flat_map(|row| row.0).copied().collect()
}

pub fn emit<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) {
    let row = INSTRUCTIONS.iter().find(|row| row.0.contains(&instruction.stem()));
    let (class, meaning) = row.map_or((Class::Effect, (|_, _| None) as Meaning), |row| (row.1, row.2));
    let class = if instruction.has("async") || instruction.has("bulk") { Class::Effect } else { class };
    let perform = |translator: &mut Translator<'a, '_>| {
        let is_understood = meaning(translator, instruction).is_some()
            || class == Class::Pure && opaque(translator, instruction).is_some();
        if !is_understood {
            give_up(translator, instruction);
        }
    };
    translator.undeclared = None;
    match instruction.guard.as_ref().map(|guard| translator.read(guard, Scalar::PREDICATE)) {
        None => perform(translator),
        Some(None) => give_up(translator, instruction),
        Some(Some(guard)) if class == Class::Effect => translator.when(guard, perform),
        Some(guard) => {
            translator.guard = guard;
            perform(translator);
            translator.guard = None;
        }
    }
}

fn give_up<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) {
    match translator.undeclared {
        Some(name) => translator.builder.unsupported(&format!("`{name}`, which is not declared")),
        None => translator.builder.unsupported(&instruction.opcode),
    }
    forget_results(translator, instruction);
}

/// Makes the registers of the first operand unknown, whichever parts of them it selects.
fn forget_results<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    for item in instruction.operands.first()?.items() {
        let name = item.name()?.split('.').next()?;
        match translator.resolve(name) {
            Some(super::names::Binding::Registers(lanes)) => lanes.into_iter().for_each(|lane| {
                let unknown = translator.builder.unknown(&instruction.opcode, translator.registers.type_of(lane));
                translator.assign(lane, unknown, Sign::Unsigned);
            }),
            None if name == "_" || translator.module.is_none() => {}
            _ => return None,
        }
    }
    Some(())
}

/// Results that depend on the operands alone. Where those cannot be read, as with `%r1.b0`, they are unknown.
fn opaque<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let is_plain = |operand: &Operand| operand.name().is_none_or(|name| !name.contains('.'));
    // The carry is an operand or a result that the list does not show.
    let uses_carry = instruction.has("cc") || matches!(instruction.stem(), "addc" | "subc" | "madc");
    if instruction.has("cc") {
        let unknown = translator.builder.unknown(&instruction.opcode, Type::BOOL);
        translator.assign(translator.carry, unknown, Sign::Unsigned);
    }
    let is_readable = !uses_carry && instruction.operands.iter().flat_map(Operand::items).all(is_plain);
    let literal = instruction.scalar().unwrap_or(Scalar::U32);
    match is_readable.then(|| translator.read_all(sources, literal)).flatten() {
        Some(operands) => apply(translator, &instruction.opcode, Some(destination), &operands, nvptx::opaque),
        None if is_readable && translator.undeclared.is_some() => None,
        None => forget_results(translator, instruction),
    }
}

/// Emits one of the target's operations, and writes its results to `destination`.
fn apply<'a>(
    translator: &mut Translator<'a, '_>,
    name: &str,
    destination: Option<&'a Operand>,
    operands: &Values,
    meaning: nvptx::Meaning,
) -> Option<()> {
    let targets = destination.map_or(Some(Default::default()), |it| translator.targets(it))?;
    let results = translator.types_of(&targets, Type::I32);
    let values = meaning(translator.builder, &Operation { name, operands, results: &results })?;
    destination.map_or(Some(()), |it| translator.write_lanes(it, &values, Sign::Unsigned))
}
