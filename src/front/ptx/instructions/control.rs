//! Branches, returns and traps.

use crate::front::ptx::syntax::{Instruction, Scalar};
use crate::front::ptx::translator::Translator;
use crate::ir::*;

pub fn branch<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [label] = instruction.exactly()?;
    let to = translator.label(label.name()?).or_else(|| translator.missing(label.name()?))?;
    match translator.guard {
        Some(guard) => translator.jump_if(guard, to),
        None => translator.jump(to),
    }
    Some(())
}

/// An index past the table is undefined, so the last label takes it.
pub fn branch_indexed<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [index, table] = instruction.exactly()?;
    let labels = translator.frame.body?.jump_tables.get(table.name()?)?;
    let blocks: Vec<_> = labels.iter().map(|label| translator.label(label)).collect::<Option<_>>()?;
    let index = translator.read(index, Scalar::U32)?;
    let (&last, others) = blocks.split_last()?;
    for (position, &block) in (0..).zip(others) {
        let is_chosen = translator.builder.compare_constant(Comparison::Equal, index, position);
        translator.jump_if(is_chosen, block);
    }
    translator.jump(last);
    Some(())
}

/// Inline assembly cannot tell which function it would leave.
pub fn leave<'a>(translator: &mut Translator<'a, '_>, _: &'a Instruction) -> Option<()> {
    match translator.module.map(|_| translator.frame.return_to)? {
        Some(caller) => translator.jump(caller),
        None => translator.builder.end_thread(),
    }
    Some(())
}

pub fn trap<'a>(translator: &mut Translator<'a, '_>, _: &'a Instruction) -> Option<()> {
    translator.builder.trap();
    Some(())
}
