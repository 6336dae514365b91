//! How the text names the value and the addresses of an instruction.

use itertools::Itertools;

use super::syntax::{Instruction, Operand};
use crate::flow::Spelling;

/// Empty unless it has an address, or may read a special register.
pub fn of(instruction: &Instruction) -> Spelling {
    let is_address = |operand: &&Operand| matches!(operand, Operand::Address(_));
    let addresses = instruction.operands.iter().filter(is_address);
    let pointers = addresses.filter_map(|address| Some((written(address)?, None))).collect_vec();
    if pointers.is_empty() && !matches!(instruction.stem(), "mov" | "cvt") {
        return Spelling::default();
    }
    // The other operands of a copy are sizes.
    let value = instruction.operands.iter().find(|it| !is_address(it)).filter(|_| instruction.stem() != "cp");
    Spelling { value: value.and_then(written), pointers, is_ordered: true }
}

fn written(operand: &Operand) -> Option<String> {
    let list = |items: &[Operand]| Some(items.iter().map(written).collect::<Option<Vec<_>>>()?.join(", "));
    match operand {
        Operand::Name(name) => Some(name.clone()),
        Operand::Sum(name, offset) => Some(format!("{name}{:+}", *offset as i64)),
        Operand::Element(name, index) => Some(format!("{name}[{}]", written(index)?)),
        Operand::Integer(number) => Some((*number as i64).to_string()),
        Operand::Address(parts) => Some(format!("[{}]", list(parts)?)),
        Operand::List(items) => Some(format!("{{{}}}", list(items)?)),
        Operand::Not(_) | Operand::Float(..) | Operand::Other => None,
    }
}
