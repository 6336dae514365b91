//! Cuts a binary module, in either byte order, into instructions.

use spirv::{MAGIC_NUMBER, Op};

use super::grammar::signature;
use super::instruction::{Instruction, Listing, Place};
use crate::text::ReadError;

const HEADER_WORDS: usize = 5;

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

pub fn read(file: &str, bytes: &[u8]) -> Result<Listing, ReadError> {
    let word = if bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) { u32::from_le_bytes } else { u32::from_be_bytes };
    let (words, partial) = bytes.as_chunks();
    // A tool that handles text may have added a newline.
    if !partial.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0) {
        return Err(cut_short(file, "in the middle of a word"));
    }
    decode(file, &words.iter().copied().map(word).collect::<Vec<_>>())
}

pub fn decode(file: &str, words: &[u32]) -> Result<Listing, ReadError> {
    let mut rest = words.get(HEADER_WORDS..).ok_or_else(|| cut_short(file, "inside its header"))?;
    let mut instructions = Vec::new();
    // Zeros at the end are padding.
    while rest.iter().any(|&word| word != 0) {
        let count = (rest[0] >> 16) as usize;
        let opcode = rest[0] & 0xffff;
        let number = instructions.len() + 1;
        let (own, after) = rest.split_at_checked(count).ok_or_else(|| cut_short(file, "inside an instruction"))?;
        let instruction = own.get(1..).and_then(|operands| instruction(opcode, operands));
        let too_short = || ReadError::new(file, format!("SPIR-V instruction {number} is too short for its opcode"));
        let place = Place { line: number as u32, ..Place::default() };
        instructions.push(Instruction { place, ..instruction.ok_or_else(too_short)? });
        rest = after;
    }
    Ok(Listing { instructions, ..Listing::default() })
}

fn instruction(opcode: u32, mut words: &[u32]) -> Option<Instruction> {
    let Some(op) = Op::from_u32(opcode) else {
        let op = Err(format!("SPIR-V opcode {opcode}").into());
        return Some(Instruction { op, ..Instruction::new(Op::Nop, 0, 0, words) });
    };
    let signature = signature(op);
    let mut take = |is_present: bool| if is_present { words.split_off_first().copied() } else { Some(0) };
    let ty = take(signature.has_type)?;
    let result = take(signature.has_result)?;
    Some(Instruction::new(op, ty, result, words))
}

pub fn cut_short(file: &str, place: &str) -> ReadError {
    ReadError::new(file, format!("the SPIR-V module ends {place}")).with_help("the file may have been cut short")
}
