//! `primaryLocationLineHash`, the one fingerprint by which GitHub tells that two results are the same alert.
//!
//! Its upload action computes the hash too, and warns of each result whose own differs. So this must be the same
//! function: a polynomial in 37 over the 100 UTF-16 units from the line's start, without spaces and tabs.

use rustc_hash::FxHashMap;

const WINDOW: usize = 100;
const END_OF_FILE: u16 = u16::MAX;

/// Of each line, with a count that tells equal ones apart.
pub fn of_lines(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let mut seen = FxHashMap::<u64, usize>::default();
    let hash = |start: usize| {
        let window = units[start..].iter().copied().chain(std::iter::repeat(0)).take(WINDOW);
        let hash = window.fold(0_u64, |hash, unit| hash.wrapping_mul(37).wrapping_add(unit.into()));
        format!("{hash:x}:{}", seen.entry(hash).and_modify(|count| *count += 1).or_insert(1))
    };
    starts.map(hash).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected hashes are those in the tests of `github/codeql-action`.
    #[test]
    fn it_agrees_with_the_upload_action() {
        assert_eq!(of_lines(""), ["c129715d7a2bc9a3:1"]);
        let short = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(of_lines(" a\nb\n  \t\tc\n d"), short);
        assert_eq!(of_lines(" a\r\nb\r  \t\tc\n d"), short);
        let repeated = of_lines(&"Lorem ipsum dolor sit amet.\n".repeat(10));
        assert_eq!(repeated[4..7], ["a7f2ff13bc495cf2:5", "a7f2ff13bc495cf2:6", "a7f2ff1481e87703:1"]);
    }
}
