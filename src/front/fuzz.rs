//! Damages the sample files of a text format at random. Each mutant must be read or refused, and never cause a panic.

use fastrand::Rng;

use super::Reader;
use crate::text::decode;

/// Per sample, unless `RADDLE_MUTANTS` says otherwise.
const MUTANTS: u64 = 25;

/// `folder` is under `tests/files`. `odd_words`, separated by spaces, are put in the place of others.
pub fn run(folder: &str, odd_words: &str, read: Reader) {
    let mut outcomes = [0, 0];
    for (index, sample) in samples(folder).iter().enumerate() {
        for seed in 0..mutants() {
            let mutant = mutate(sample, odd_words, &mut Rng::with_seed(seed << 16 | index as u64));
            let outcome = std::panic::catch_unwind(|| lowers(&mutant, read));
            outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("this mutant caused a panic:\n{mutant}")))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0), "refused and read: {outcomes:?}");
}

/// Whether every kernel of the text lowers.
pub fn lowers(text: &str, read: Reader) -> bool {
    let entries = read("mutant", text.to_owned());
    entries.is_ok_and(|entries| entries.iter().all(|entry| (entry.translate)().map(crate::model::lower).is_ok()))
}

pub fn mutants() -> u64 {
    std::env::var("RADDLE_MUTANTS").map_or(MUTANTS, |count| count.parse().unwrap())
}

pub fn samples(folder: &str) -> Vec<String> {
    let folder = std::fs::read_dir(format!("{}/tests/files/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| decode(&std::fs::read(path).unwrap())).collect()
}

fn mutate(text: &str, odd_words: &str, rng: &mut Rng) -> String {
    let odd_words: Vec<_> = odd_words.split(' ').collect();
    let is_separator = |c: char| c.is_whitespace() || ",;()<>[]".contains(c);
    let mut pieces: Vec<_> = text
        .split_inclusive(is_separator)
        .flat_map(|it| <[_; 2]>::from(it.split_at(it.floor_char_boundary(it.len() - 1))))
        .collect();
    for _ in 0..rng.usize(1..3) {
        let at = rng.usize(..pieces.len() / 2) * 2;
        let other = pieces[rng.usize(..pieces.len() / 2) * 2];
        let old = pieces[at];
        let odd = odd_words[rng.usize(..odd_words.len())];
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
