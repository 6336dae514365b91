//! Machine IR files. The LLVM module that they embed is checked; the rest says which register holds each id.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// For each field of a function's `argumentInfo`, the register or stack slot that holds it.
pub type Registers = Vec<(String, String)>;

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

/// By function, from the documents that follow the module.
pub fn registers(documents: &str) -> FxHashMap<String, Registers> {
    let mut functions = FxHashMap::<String, Registers>::default();
    let mut function = "";
    let mut section_indent = None;
    for line in documents.lines() {
        let Some((key, value)) = line.trim_start().split_once(':') else { continue };
        let indent = line.len() - line.trim_start().len();
        section_indent = section_indent.filter(|&section| indent > section);
        if key == "name" && indent == 0 {
            function = value.trim().trim_matches(['\'', '"']);
        } else if key == "argumentInfo" {
            section_indent = Some(indent);
        } else if section_indent.is_some() {
            functions.entry(function.to_owned()).or_default().push((key.to_owned(), holder(value)));
        }
    }
    functions
}

/// Puts `{ reg: '$vgpr0', mask: 1023 }` or `{ offset: 8 }` into words.
fn holder(mapping: &str) -> String {
    let entries = mapping.trim().trim_matches(['{', '}']).split(',').filter_map(|entry| entry.split_once(':'));
    let words = entries.map(|(key, value)| match (key.trim(), value.trim().trim_matches('\'')) {
        ("mask", mask) => mask.parse::<u32>().map_or_else(|_| format!("& {mask}"), |mask| format!("& {mask:#x}")),
        ("offset", offset) => format!("the stack at {offset}"),
        (_, register) => register.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
