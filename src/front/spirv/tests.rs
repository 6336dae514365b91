//! Reads the file tests as binaries, and damaged in seeded ways.

use fastrand::Rng;
use itertools::Itertools;

use super::instruction::{Instruction, Listing};
use super::{assembly, binary, entries, is_assembly, is_wgsl, read_assembly, read_binary, read_wgsl};
use crate::front::{Entry, fuzz};
use crate::text::ReadError;

/// Without the instructions whose opcode is unknown, which have no number.
fn listings() -> Vec<Vec<Instruction>> {
    let texts = fuzz::samples("spirv").into_iter().filter(|text| is_assembly(text) && !text.contains("expect: error"));
    let known = |listing: Listing| listing.instructions.into_iter().filter(|it| it.op.is_ok()).collect();
    texts.map(|text| known(assembly::read("sample", &text).unwrap())).collect()
}

fn encode(instructions: &[Instruction], bytes_of: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0500, 0, u32::MAX, 0];
    for it in instructions {
        let own = [it.ty, it.result].into_iter().filter(|&id| id != 0).chain(it.operands.iter().copied()).collect_vec();
        words.push((own.len() as u32 + 1) << 16 | it.op.clone().unwrap() as u32);
        words.extend(own);
    }
    words.into_iter().flat_map(bytes_of).collect()
}

/// Damages each sample many times. Some of the results must still be kernels, or the test would show little.
fn read_mutants(read: impl Fn(&[Instruction], &mut Rng) -> Result<Vec<Entry>, ReadError>) {
    let listings = listings();
    let mut lowered = 0;
    for (seed, listing) in (0..).zip(listings.iter().cycle()).take(fuzz::mutants() as usize * listings.len()) {
        for entry in read(listing, &mut Rng::with_seed(seed)).unwrap_or_default() {
            crate::model::lower((entry.translate)().unwrap());
            lowered += 1;
        }
    }
    assert!(lowered > listings.len(), "only {lowered} damaged kernels were read");
}

/// Replaces, drops or repeats a few items.
fn damage<T: Clone>(items: &mut Vec<T>, random: &mut Rng) {
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..items.len());
        let other = items[random.usize(..items.len())].clone();
        match random.u8(..4) {
            0 => drop(items.remove(at)),
            1 => items.insert(at, other),
            _ => items[at] = other,
        }
    }
}

#[test]
fn binaries_in_either_byte_order_hold_the_same_instructions() {
    let without_place = |it: &Instruction| Instruction { place: Default::default(), ..it.clone() };
    for (listing, order) in listings().iter().cartesian_product([u32::to_le_bytes, u32::to_be_bytes]) {
        let read = binary::read("sample", &encode(listing, order)).unwrap().instructions;
        assert_eq!(read.iter().map(without_place).collect_vec(), listing.iter().map(without_place).collect_vec());
    }
}

#[test]
fn a_binary_that_is_cut_short_is_an_error() {
    for listing in listings().iter().take(4) {
        let end = listing.iter().rposition(|it| it.is(spirv::Op::FunctionEnd)).unwrap();
        let bytes = encode(&listing[..=end], u32::to_le_bytes);
        for length in (4..bytes.len()).step_by(3) {
            let has_kernels = read_binary("sample", &bytes[..length]).is_ok_and(|entries| !entries.is_empty());
            assert!(!has_kernels, "{length} of {} bytes were accepted", bytes.len());
        }
    }
}

#[test]
fn damaged_binaries_cause_no_panic() {
    read_mutants(|listing, random| {
        let mut words = encode(listing, u32::to_le_bytes).as_chunks::<4>().0.to_vec();
        damage(&mut words, random);
        read_binary("sample", words.as_flattened())
    });
}

#[test]
fn instructions_with_wrong_operands_cause_no_panic() {
    let opcodes = rspirv::grammar::INSTRUCTION_TABLE.iter().map(|it| it.opcode).collect_vec();
    read_mutants(|listing, random| {
        let mut instructions = listing.to_vec();
        for _ in 0..random.usize(1..6) {
            let other = &listing[random.usize(..listing.len())];
            let word = [other.result, other.result, other.ty, random.u32(..70), u32::MAX][random.usize(..5)];
            let it = &mut instructions[random.usize(..listing.len())];
            match (random.u8(..8), random.usize(..=it.operands.len())) {
                (0, _) => it.op = Ok(opcodes[random.usize(..opcodes.len())]),
                (1, _) => it.op = other.op.clone(),
                (2, _) => it.ty = word,
                (3, at) => it.operands.truncate(at),
                (_, at) if at == it.operands.len() => it.operands.push(word),
                (_, at) => it.operands[at] = word,
            }
        }
        entries("sample", Listing { instructions, ..Listing::default() })
    });
}

#[test]
fn damaged_text_causes_no_panic() {
    let odd_words =
        "%int %entry %kernel %out 0 -1 4294967295 0x1p+999999 = \" !7 OpLabel OpPhi OpTypeStruct override 0u";
    fuzz::run(
        "spirv",
        odd_words,
        |file, text| if is_wgsl(&text) { read_wgsl(file, text) } else { read_assembly(file, text) },
    );
}
