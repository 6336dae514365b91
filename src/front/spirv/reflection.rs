//! What clspv records of the OpenCL kernel that a shader was compiled from: its arguments, and the launch's sizes.

use rustc_hash::FxHashMap;

use super::instruction::Id;
use super::module::Module;

/// By kernel function, or 0 for what holds in all.
pub type Reflection = FxHashMap<(Id, Slot), Role>;

/// How the host passes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// A set and a binding.
    Descriptor(u32, u32),
    /// A range of bytes in the buffer at this set and binding, or else in the push constants.
    Bytes { buffer: Option<(u32, u32)>, offset: u64 },
    /// The id of the specialization constant that is the length of a shared array.
    Length(u32),
}

#[derive(Clone, Debug)]
pub enum Role {
    Argument {
        index: u32,
        name: String,
        bytes: u64,
    },
    /// The same as this builtin variable.
    Builtin(&'static str),
}

/// Blocks are whole, so a launch is one region and starts at 0.
const BUILTINS: &[(&str, &str)] = &[
    ("PushConstantGlobalOffset", "GlobalOffset"),
    ("PushConstantRegionOffset", "GlobalOffset"),
    ("PushConstantRegionGroupOffset", "GlobalOffset"),
    ("PushConstantEnqueuedLocalSize", "WorkgroupSize"),
    ("PushConstantGlobalSize", "GlobalSize"),
    ("PushConstantNumWorkgroups", "NumWorkgroups"),
];

pub fn read(module: &Module, instruction: &str, operands: &[Id]) -> Option<((Id, Slot), Role)> {
    let number = |index: usize| module.integer(*operands.get(index)?);
    let bytes = |buffer, index| Some(Slot::Bytes { buffer, offset: number(index)?.into() });
    if let Some(&(_, builtin)) = BUILTINS.iter().find(|(name, _)| *name == instruction) {
        return Some(((0, bytes(None, 0)?), Role::Builtin(builtin)));
    }
    let (slot, size, info) = match instruction.strip_prefix("Argument")? {
        "Workgroup" => (Slot::Length(number(2)?), None, 4),
        "PodPushConstant" | "PointerPushConstant" => (bytes(None, 2)?, number(3), 4),
        "PodUniform" | "PodStorageBuffer" | "PointerUniform" => (bytes(number(2).zip(number(3)), 4)?, number(5), 6),
        _ => (Slot::Descriptor(number(2)?, number(3)?), None, 4),
    };
    // A `Kernel` starts with its function, and an `ArgumentInfo` with the name.
    let head = |index: usize| Some(module.globals.get(operands.get(index)?)?.word(2));
    let index = number(1)?;
    let name = head(info).map_or_else(|| format!("arg{index}"), |name| module.string(name).to_owned());
    Some(((head(0)?, slot), Role::Argument { index, name, bytes: size.unwrap_or(0).into() }))
}
