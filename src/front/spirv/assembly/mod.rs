//! Assembles the text that `spirv-dis` writes and `spirv-as` reads.

mod literals;
mod tokens;

use std::collections::VecDeque;

use literals::UNKNOWN;
use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};
use tokens::{Token, Tokens};

use super::grammar::{self, Set};
use super::instruction::{Id, Instruction, Listing, pack_string, unpack_string};
use crate::text::{Fault, ReadError};

pub fn is_assembly(text: &str) -> bool {
    let mut first_words = text.lines().filter_map(|line| line.split_whitespace().next());
    first_words.any(|word| matches!(word, "OpCapability" | "OpMemoryModel" | "OpEntryPoint"))
}

pub fn read(file: &str, text: &str) -> Result<Listing, ReadError> {
    // Some compilers print the name of their input first.
    let is_code = |line: &str| line.starts_with('%') || tokens::opcode(line).is_some();
    let banner = text.split_inclusive('\n').take_while(|line| !is_code(line.trim_start())).map(str::len).sum();
    let tokens: Vec<_> = Tokens::starting_at(text, banner).collect();
    let mut assembler = Assembler::default();
    let mut instructions = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let instruction = assembler.instruction(&mut rest);
        let located =
            |(token, why): Misfit<'_>| ReadError::at(file, text, Fault::new(token.offset, format!("in SPIR-V, {why}")));
        instructions.push(instruction.map_err(located)?);
    }
    let names = assembler.ids.into_iter().map(|(name, id)| (id, name.to_owned())).collect();
    Ok(Listing { instructions, names, is_wgsl: false })
}

type Misfit<'a> = (Token<'a>, &'static str);

#[derive(Clone, Copy)]
enum Number {
    Integer(u32),
    Float(u32),
}

#[derive(Default)]
struct Assembler<'a> {
    ids: FxHashMap<&'a str, Id>,
    /// How to read a literal of each type, or of the type of each value.
    numbers: FxHashMap<Id, Number>,
    sets: FxHashMap<Id, Set>,
}

impl<'a> Assembler<'a> {
    /// Takes one instruction off the front of `rest`, which is not empty.
    fn instruction(&mut self, rest: &mut &[Token<'a>]) -> Result<Instruction, Misfit<'a>> {
        let (result, head, tail) = match **rest {
            [result, equals, head, ref tail @ ..] if equals.text == "=" => (self.id(result)?, head, tail),
            _ => (0, rest[0], &rest[1..]),
        };
        let name = head.opcode().ok_or((head, "an instruction was expected here"))?;
        let starts_next = |at: usize| tail[at].opcode().is_some() || tail.get(at + 1).is_some_and(|it| it.text == "=");
        let mut operands;
        (operands, *rest) = tail.split_at((0..tail.len()).find(|&at| starts_next(at)).unwrap_or(tail.len()));

        let mut instruction = Instruction::new(Op::Nop, 0, result, &[]);
        instruction.place.line = head.line;
        instruction.op = grammar::opcode_named(name).ok_or_else(|| head.text.into());
        let Ok(op) = instruction.op else { return Ok(instruction) };
        let signature = grammar::signature(op);
        if signature.has_result != (result != 0) {
            return Err((head, if result == 0 { "this needs a result id" } else { "this has no result" }));
        }
        if signature.has_type {
            instruction.ty = self.id(*operands.split_off_first().ok_or((head, "this needs a result type"))?)?;
        }
        let mut expected: VecDeque<_> = signature.operands.iter().cloned().collect();
        let mut has_enumerant = false;
        for &token in operands {
            let kind = expected.front().map(|operand| operand.kind);
            expected.pop_front_if(|operand| operand.quantifier != OperandQuantifier::ZeroOrMore);
            if kind.is_none() && !has_enumerant {
                return Err((token, "the instruction has no such operand"));
            }
            has_enumerant |= token.text.starts_with(|c: char| c.is_alphabetic() || c == '!');
            self.operand(&mut instruction, kind, token)?;
            if let Some(more) = kind.and_then(|kind| self.operands_after(&instruction, kind)) {
                has_enumerant = true;
                expected = more.into();
            }
        }
        if signature.operands.iter().filter(|it| it.quantifier == OperandQuantifier::One).count() > operands.len() {
            return Err((head, "this lacks an operand"));
        }
        self.remember(&instruction);
        Ok(instruction)
    }

    fn id(&mut self, token: Token<'a>) -> Result<Id, Misfit<'a>> {
        let fresh = self.ids.len() as Id + 1;
        Ok(*self.ids.entry(token.id().ok_or((token, "an id was expected here"))?).or_insert(fresh))
    }

    /// `kind` is absent for an operand that an enumerant calls for.
    fn operand(&mut self, to: &mut Instruction, kind: Option<OperandKind>, token: Token<'a>) -> Result<(), Misfit<'a>> {
        let number = match kind {
            Some(OperandKind::LiteralContextDependentNumber) => self.numbers.get(&to.ty).copied(),
            Some(OperandKind::PairLiteralIntegerIdRef) => self.numbers.get(&to.word(0)).copied(),
            _ => None,
        };
        let is_name = match kind {
            Some(OperandKind::Dim) => true,
            Some(OperandKind::LiteralInteger | OperandKind::LiteralString) => false,
            _ => number.is_none() && token.text.starts_with(char::is_alphabetic),
        };
        let word = if let Some(raw) = token.text.strip_prefix('!') {
            literals::integer(raw, 32).ok_or((token, "this is no word"))? as u32
        } else if token.id().is_some() || kind.is_some_and(grammar::is_id) {
            self.id(token)?
        } else if token.text.starts_with('"') {
            to.operands.extend(pack_string(&token.string().ok_or((token, "this string is never closed"))?));
            return Ok(());
        } else if is_name {
            kind.and_then(|kind| self.named(to, kind, token.text)).unwrap_or(UNKNOWN)
        } else {
            let (bits, width) = match number {
                Some(Number::Integer(width)) => (literals::integer(token.text, width), width),
                Some(Number::Float(width)) => (literals::float(token.text, width), width),
                None if token.text.contains('.') => (literals::float(token.text, 32), 32),
                None => (literals::integer(token.text, 32), 32),
            };
            let bits = bits.ok_or((token, "a number that fits its type was expected here"))?;
            to.operands.extend([bits as u32, (bits >> 32) as u32].into_iter().take(if width > 32 { 2 } else { 1 }));
            return Ok(());
        };
        to.operands.push(word);
        Ok(())
    }

    fn named(&self, instruction: &Instruction, kind: OperandKind, name: &str) -> Option<u32> {
        match kind {
            OperandKind::LiteralSpecConstantOpInteger => grammar::opcode_named(name).map(u32::from),
            OperandKind::LiteralExtInstInteger => {
                self.sets.get(&instruction.word(0))?.iter().find(|it| it.opname == name).map(|it| it.opcode.into())
            }
            _ => Some(literals::enumerant(kind, name)),
        }
    }

    /// The operands that the one just read calls for, if it decides on the rest.
    fn operands_after(&self, instruction: &Instruction, kind: OperandKind) -> Option<Vec<LogicalOperand>> {
        let word = *instruction.operands.last()?;
        match kind {
            OperandKind::Decoration => {
                Some(rspirv::dr::Operand::Decoration(Decoration::from_u32(word)?).additional_operands())
            }
            OperandKind::LiteralExtInstInteger => {
                let known = self.sets.get(&instruction.word(0)).and_then(|set| set.lookup_opcode(word));
                Some(known.map(|it| it.operands.to_vec()).unwrap_or_default())
            }
            _ => None,
        }
    }

    fn remember(&mut self, instruction: &Instruction) {
        let number = match instruction.op {
            Ok(Op::TypeInt) => Some(Number::Integer(instruction.word(0))),
            // The bits of other formats are never looked at, so any encoding that tells values apart will do.
            Ok(Op::TypeFloat) if instruction.operands.len() > 1 => Some(Number::Float(32)),
            Ok(Op::TypeFloat) => Some(Number::Float(instruction.word(0))),
            Ok(Op::ExtInstImport) => {
                let set = grammar::set_named(&unpack_string(&instruction.operands));
                self.sets.extend(set.map(|set| (instruction.result, set)));
                None
            }
            _ => self.numbers.get(&instruction.ty).copied(),
        };
        self.numbers.extend(number.map(|number| (instruction.result, number)));
    }
}
