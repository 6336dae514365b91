//! Looks up opcodes and their operands in the Khronos grammar, as `rspirv` ships it.

use std::sync::LazyLock;

use rspirv::grammar::{self, ExtInstOp, InstructionTable, LogicalOperand, OperandKind};
use rustc_hash::FxHashMap;
use spirv::Op;

pub type Set = &'static InstructionTable<ExtInstOp>;

/// What an instruction holds after its opcode.
#[derive(Clone, Copy)]
pub struct Signature {
    pub has_type: bool,
    pub has_result: bool,
    pub operands: &'static [LogicalOperand],
}

pub fn signature(op: Op) -> Signature {
    static OPERANDS: LazyLock<FxHashMap<Op, &[LogicalOperand]>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|it| (it.opcode, it.operands)).collect());
    let all = OPERANDS.get(&op).copied().unwrap_or_default();
    let has = |kind| all.iter().take(2).any(|operand| operand.kind == kind);
    let has_type = has(OperandKind::IdResultType);
    let has_result = has(OperandKind::IdResult);
    Signature { has_type, has_result, operands: &all[usize::from(has_type) + usize::from(has_result)..] }
}

/// `name` is without `Op`.
pub fn opcode_named(name: &str) -> Option<Op> {
    static OPCODES: LazyLock<FxHashMap<&str, Op>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|it| (it.opname, it.opcode)).collect());
    under_any_vendor(name, |name| OPCODES.get(name).copied())
}

/// A name changes its suffix when its extension is promoted, and older tools write the older one.
pub fn under_any_vendor<T>(name: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    const SUFFIXES: [&str; 7] = ["KHR", "EXT", "NV", "INTEL", "ALTERA", "GOOGLE", ""];
    find(name).or_else(|| {
        let stem = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))?;
        SUFFIXES.iter().rev().find_map(|suffix| find(&format!("{stem}{suffix}")))
    })
}

/// The extended instructions that `OpExtInstImport` brings in under this name.
pub fn set_named(name: &str) -> Option<Set> {
    let sets: [(&str, Set); 10] = [
        ("GLSL.std.450", &grammar::GLSL_STD_450_INSTRUCTION_TABLE),
        ("OpenCL.std", &grammar::OPENCL_STD_100_INSTRUCTION_TABLE),
        ("OpenCL.DebugInfo.100", &grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("SPIRV.debug", &grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("DebugInfo", &grammar::DEBUGINFO_INSTRUCTION_TABLE),
        ("NonSemantic.Shader.DebugInfo.", &grammar::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE),
        ("NonSemantic.ClspvReflection.", &grammar::NONSEMANTIC_CLSPVREFLECTION_INSTRUCTION_TABLE),
        ("SPV_AMD_gcn_shader", &grammar::SPV_AMD_GCN_SHADER_INSTRUCTION_TABLE),
        ("SPV_AMD_shader_ballot", &grammar::SPV_AMD_SHADER_BALLOT_INSTRUCTION_TABLE),
        ("SPV_AMD_shader_trinary_minmax", &grammar::SPV_AMD_SHADER_TRINARY_MINMAX_INSTRUCTION_TABLE),
    ];
    sets.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, set)| set)
}

/// Whether the instructions of a set only describe the program.
pub fn is_descriptive(set: &str) -> bool {
    set.starts_with("NonSemantic.") || set.contains("DebugInfo") || set == "SPIRV.debug"
}

pub fn is_id(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
}
