//! Inline assembly. Barriers and waits have their meaning, and arithmetic on registers gives unknown results.

use super::synchronisation::{barrier, barrier_scope, drain_copies, drain_shared, wait_for_counters, wait_for_loads};
use crate::flow::Builder;
use crate::intrinsics::{Call, llvm};
use crate::ir::{Part, Scope, Value};

/// The starts of the names of instructions that touch no memory and leave control alone.
const HARMLESS: &[&str] = &[
    "v_",
    "s_nop",
    "s_sleep",
    "s_setprio",
    "s_setreg",
    "s_denorm_mode",
    "s_round_mode",
    "s_wait_",
    "s_waitcnt_",
    "s_mov_",
    "s_add",
    "s_sub_",
    "s_mul",
    "s_lsh",
    "s_ashr",
    "s_and_b",
    "s_or_b",
    "s_xor_b",
    "s_not_",
    "s_min_",
    "s_max_",
    "s_cmp_",
    "s_cselect",
    "s_getreg",
    "s_memtime",
    "s_memrealtime",
    "s_icache_inv",
    "s_dcache_",
    "buffer_wb",
    "buffer_inv",
    "ds_swizzle",
    "ds_bpermute",
    "ds_permute",
];

/// Emits the meaning of inline assembly and gives its results. `Err` names what is not understood.
pub fn lower_inline(b: &mut Builder, template: &str, constraints: &str, call: &Call<'_>) -> Result<Vec<Value>, String> {
    let lines = template.lines().filter_map(|line| line.split([';', '/']).next()).map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    if lines.is_empty() {
        return Ok(llvm::tied_outputs(b, constraints, call));
    }
    for line in lines {
        let (opcode, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        instruction(b, opcode, operands.trim()).ok_or_else(|| format!("`{opcode}` in inline assembly"))?;
    }
    Ok(b.unknowns("inline assembly", call.results))
}

fn instruction(b: &mut Builder, opcode: &str, operands: &str) -> Option<()> {
    let counter = |name: &str| match operands {
        "0" | "0x0" => Some(0),
        _ => operands.split_once(name)?.1.strip_prefix('(')?.split_once(')')?.0.trim().parse().ok(),
    };
    match opcode {
        "s_barrier" => drop(barrier(b, Scope::Block, Part::Whole)),
        "s_barrier_signal" => drop(barrier(b, barrier_scope(operands.parse().ok()?)?, Part::Arrive)),
        "s_barrier_wait" => drop(barrier(b, barrier_scope(operands.parse().ok()?)?, Part::Wait)),
        "s_wait_dscnt" | "s_wait_loadcnt_dscnt" | "s_wait_storecnt_dscnt" if counter("dscnt") == Some(0) => {
            drain_shared(b)
        }
        "s_wait_asynccnt" => (number(operands)? == 0).then(|| drain_copies(b))?,
        "s_waitcnt" if let Some(bits) = number(operands) => wait_for_counters(b, bits),
        "s_waitcnt" => {
            let [vector, shared, export] = ["vmcnt", "lgkmcnt", "expcnt"].map(counter);
            vector.or(shared).or(export)?;
            vector.inspect(|&outstanding| wait_for_loads(b, outstanding));
            (shared == Some(0)).then(|| drain_shared(b));
        }
        // Writing the mask of active lanes is a branch.
        _ if opcode.starts_with("v_cmpx") || operands.starts_with("exec") => return None,
        _ => HARMLESS.iter().find(|start| opcode.starts_with(*start)).map(drop)?,
    }
    Some(())
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}
