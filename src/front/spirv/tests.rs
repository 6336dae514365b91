//! Reads the file tests as binaries, and damaged in seeded ways. `RADDLE_FUZZ_ROUNDS` makes the damage go on longer.

use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;

use super::instruction::{Instruction, Listing};
use super::{assembly, binary, entries, read_assembly, read_binary, read_wgsl};
use crate::flow::tidy;
use crate::front::{Entry, ReadError};

fn samples(extension: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/spirv");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted();
    let texts = paths.filter(|path| path.extension().is_some_and(|it| it == extension)).map(std::fs::read_to_string);
    texts.map(Result::unwrap).filter(|text| !text.contains("expect: error")).collect()
}

/// Without the instructions whose opcode is unknown, which have no number.
fn listings() -> Vec<Vec<Instruction>> {
    let known = |listing: Listing| listing.instructions.into_iter().filter(|it| it.op.is_ok()).collect();
    samples("spvasm").iter().map(|text| known(assembly::read("sample", text).unwrap())).collect()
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
fn fuzz<T>(samples: &[T], read_damaged: impl Fn(&T, &mut Rng) -> Result<Vec<Entry>, ReadError>) {
    let rounds = std::env::var("RADDLE_FUZZ_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap());
    let mut translated = 0;
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        for entry in read_damaged(&samples[random.usize(..samples.len())], &mut random).unwrap_or_default() {
            tidy((entry.translate)().unwrap());
            translated += 1;
        }
    }
    assert!(translated > rounds / 20, "only {translated} damaged kernels were read");
}

/// Replaces, drops or repeats a few items.
fn damage<T: Clone>(items: &mut Vec<T>, random: &mut Rng) {
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..items.len()), items[random.usize(..items.len())].clone());
        match random.u8(..4) {
            0 => drop(items.remove(at)),
            1 => items.insert(at, other),
            _ => items[at] = other,
        }
    }
}

fn damage_text(text: &str, random: &mut Rng) -> String {
    let mut pieces = text.split_inclusive(if random.bool() { ' ' } else { '\n' }).collect_vec();
    damage(&mut pieces, random);
    pieces.concat()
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
    fuzz(&listings(), |listing, random| {
        let mut words = encode(listing, u32::to_le_bytes).as_chunks::<4>().0.to_vec();
        damage(&mut words, random);
        read_binary("sample", words.as_flattened())
    });
}

#[test]
fn instructions_with_wrong_operands_cause_no_panic() {
    let opcodes = rspirv::grammar::INSTRUCTION_TABLE.iter().map(|it| it.opcode).collect_vec();
    fuzz(&listings(), |listing, random| {
        let mut instructions = listing.clone();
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
fn damaged_assembly_causes_no_panic() {
    fuzz(&samples("spvasm"), |text, random| read_assembly("sample", damage_text(text, random)));
}

#[test]
fn damaged_wgsl_causes_no_panic() {
    fuzz(&samples("wgsl"), |text, random| read_wgsl("sample", damage_text(text, random)));
}
