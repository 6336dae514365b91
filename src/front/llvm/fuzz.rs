//! Damages the sample files at random. Each mutant must be read or refused, and never cause a panic.

use fastrand::Rng;

use crate::front::decode;

/// Per sample, unless `RADDLE_MUTANTS` says otherwise.
const MUTANTS: u64 = 25;
const ODD_WORDS: &str = "0 -1 4294967295 99999999999999999999999 i1 i7 i65 i128 i8388608 half bfloat ptr void undef \
    poison null zeroinitializer label metadata ( ) [ ] { } < > \" ! % @ # , = * ; ... \u{e9} %0 !0 addrspace(7) addrspace(8)";

fn samples() -> Vec<String> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/llvm")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| decode(&std::fs::read(path).unwrap())).collect()
}

fn mutate(text: &str, rng: &mut Rng) -> String {
    let odd_words: Vec<_> = ODD_WORDS.split(' ').collect();
    let is_separator = |c: char| c.is_whitespace() || ",()<>[]".contains(c);
    let mut pieces: Vec<_> = text
        .split_inclusive(is_separator)
        .flat_map(|it| <[_; 2]>::from(it.split_at(it.floor_char_boundary(it.len() - 1))))
        .collect();
    for _ in 0..rng.usize(1..3) {
        let (at, other) = (rng.usize(..pieces.len() / 2) * 2, pieces[rng.usize(..pieces.len() / 2) * 2]);
        let (old, odd) = (pieces[at], odd_words[rng.usize(..odd_words.len())]);
        match rng.u8(..8) {
            0 => pieces.truncate(at + 2),
            1 => pieces[at] = "",
            2 => pieces[at] = odd,
            3 => pieces[at] = other,
            // Changing every copy of a word keeps more of the file consistent, so it reaches later stages.
            kind => {
                let new = if kind < 6 { odd } else { other };
                pieces.iter_mut().filter(|piece| **piece == old && !old.is_empty()).for_each(|piece| *piece = new);
            }
        }
    }
    pieces.concat()
}

/// Whether every kernel of the text lowers.
fn lowers(text: &str) -> bool {
    let entries = super::read("mutant.ll", text.to_owned());
    entries.is_ok_and(|entries| entries.iter().all(|entry| (entry.translate)().map(crate::model::lower).is_ok()))
}

#[test]
fn mutants_are_read_or_refused() {
    let count = std::env::var("RADDLE_MUTANTS").map_or(MUTANTS, |count| count.parse().unwrap());
    let mut outcomes = [0, 0];
    for (index, sample) in samples().iter().enumerate() {
        for seed in 0..count {
            let mutant = mutate(sample, &mut Rng::with_seed(seed << 16 | index as u64));
            let outcome = std::panic::catch_unwind(|| lowers(&mutant));
            outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("this mutant caused a panic:\n{mutant}")))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0), "refused and read: {outcomes:?}");
}

#[test]
fn nesting_is_refused_at_any_depth() {
    let shapes = [
        ("dereferenceable(", "]"),
        ("<{ i8 ", "}>"),
        ("ptr bitcast (", " to ptr)"),
        ("metadata !{", "}"),
        ("[1 x ", "]"),
    ];
    for ((open, close), depth) in itertools::iproduct!(shapes, [45, 95, 10_000]) {
        let nest = format!("{}?{}", open.repeat(depth), close.repeat(depth));
        assert!(!lowers(&format!(
            "define ptx_kernel void @k() {{\n  call void @k(i8 {nest}, {nest})\n  call void @k({nest})\n  ret void\n}}"
        )));
    }
}
