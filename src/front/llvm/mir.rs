//! Machine IR files. The LLVM module that they embed is checked; the rest says which register holds each id.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::front::demangle;
use crate::ir::InputRegister;

/// The entries of each function's `argumentInfo`, by its symbol.
pub type Registers = FxHashMap<String, Vec<InputRegister>>;

/// What each entry is to the model. None adds behaviour, since the module reads the same inputs through intrinsics.
const MEANINGS: &[(&str, &str)] = &[
    ("workItemIDX", "tid.x"),
    ("workItemIDY", "tid.y"),
    ("workItemIDZ", "tid.z"),
    ("workGroupIDX", "bid.x"),
    ("workGroupIDY", "bid.y"),
    ("workGroupIDZ", "bid.z"),
    ("workGroupInfo", "nothing: only machine code reads it"),
    ("dispatchPtr", "the dispatch packet, with the sizes of the block and the grid"),
    ("kernargSegmentPtr", "the parameters, and then the implicit arguments"),
    ("firstKernArgPreloadReg", "the first of the parameters that are preloaded"),
    ("implicitArgPtr", "the implicit arguments, with the sizes of the block and the grid"),
    ("queuePtr", "memory that no thread writes"),
    ("implicitBufferPtr", "memory that no thread writes"),
    ("dispatchID", "unknown, and equal in all threads"),
    ("LDSKernelId", "the kernel's row in the table of shared variables"),
    ("privateSegmentBuffer", "nothing: each thread has its own private memory"),
    ("privateSegmentWaveByteOffset", "nothing: each thread has its own private memory"),
    ("privateSegmentSize", "nothing: each thread has its own private memory"),
    ("flatScratchInit", "nothing: each thread has its own private memory"),
];

/// Where the module is: in the first YAML document, if that is a block of text.
pub fn embedded_module(text: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end, line))
    });
    let (start, first) = lines.find(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))?;
    let end = lines.find(|(_, line)| line.starts_with("...") || line.starts_with("---"));
    (first.trim() == "--- |").then(|| start..end.map_or(text.len(), |(end, line)| end - line.len()))
}

/// From the documents that follow the module.
pub fn registers(documents: &str) -> Registers {
    let mut functions = Registers::default();
    let mut symbol = "";
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines =
        documents.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("name:") {
            symbol = name.trim().trim_matches(['\'', '"']);
        }
        while line.trim() == "argumentInfo:"
            && let Some(entry) = lines.next_if(|next| indent(next) > indent(line))
        {
            let Some((name, start)) = entry.trim().split_once(':') else { continue };
            // A mapping may go on over further lines, with or without braces.
            let rest = std::iter::from_fn(|| lines.next_if(|next| indent(next) > indent(entry)));
            let holder = holder(&std::iter::once(start).chain(rest).join(","));
            let meaning = MEANINGS.iter().find(|(known, _)| *known == name).map_or("not known to raddle", |it| it.1);
            let register = InputRegister { function: demangle(symbol), name: name.to_owned(), holder, meaning };
            functions.entry(symbol.to_owned()).or_default().push(register);
        }
    }
    functions
}

/// Puts `{ reg: '$vgpr0', mask: 1023 }` or `{ offset: 8 }` into words.
fn holder(mapping: &str) -> String {
    let entries = mapping.split(',').filter_map(|entry| entry.split_once(':'));
    let words =
        entries.map(|(key, value)| match (key.trim_matches(['{', ' ']), value.trim_matches(['\'', '"', '}', ' '])) {
            ("mask", mask) => mask.parse::<u32>().map_or_else(|_| format!("& {mask}"), |mask| format!("& {mask:#x}")),
            ("offset", offset) => format!("the stack at {offset}"),
            (_, register) => register.to_owned(),
        });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_may_take_any_form() {
        let text = "name: 'k'\nmachineFunctionInfo:\n  argumentInfo:\n    workItemIDY: { reg: '$vgpr31',\n      mask: 1047552 }\n    \
                    # spilt\n    workItemIDZ:\n      offset: 8\n    novelty: { reg: \"$sgpr1\" }\n  mode:\n    ieee: true\n";
        let found = registers(text);
        let rows = found["k"].iter().map(|it| format!("{} | {} | {}", it.name, it.holder, it.meaning)).collect_vec();
        assert_eq!(
            rows,
            [
                "workItemIDY | $vgpr31 & 0xffc00 | tid.y",
                "workItemIDZ | the stack at 8 | tid.z",
                "novelty | $sgpr1 | not known to raddle"
            ]
        );
    }

    #[test]
    fn the_manual_has_each_entry() {
        let manual = include_str!("../../../docs/llvm.md");
        assert!(MEANINGS.iter().all(|(name, _)| manual.contains(&format!("`{name}`"))));
    }
}
