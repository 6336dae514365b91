//! Cuts a file into modules, and each module into its top-level items, none of which is parsed yet.
//!
//! A module that mentions something that it never defines was cut short, and is an error.

use std::ops::Range;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::scan::{Scanner, identifier};
use super::syntax::{Attributes, Body, Global, Header, Node};
use super::types::Type;
use crate::text::Fault;

/// Lines that tools and people put between modules.
const BANNERS: &[&str] = &["***", "```", "//", "#", "===", "---"];
const IGNORED_ITEMS: &[&str] = &["$", "^", "module asm", "uselistorder", "deplibs"];

/// Text that is parsed when it is first needed.
pub struct Lazy<T> {
    pub range: Range<usize>,
    parsed: OnceLock<T>,
}

impl<T> Lazy<T> {
    fn new(range: Range<usize>) -> Self {
        Self { range, parsed: OnceLock::new() }
    }

    /// No lock is held during `parse`, so it may ask for other items, or even for this one.
    pub fn get(&self, parse: impl FnOnce(Range<usize>) -> Result<T, Fault>) -> Result<&T, Fault> {
        match self.parsed.get() {
            Some(parsed) => Ok(parsed),
            None => parse(self.range.clone()).map(|parsed| self.parsed.get_or_init(|| parsed)),
        }
    }
}

pub struct Function {
    pub header: Lazy<Header>,
    pub body: Option<Lazy<Body>>,
    /// It is mentioned other than by calling it, so an indirect call may reach it.
    pub is_address_taken: bool,
}

#[derive(Default)]
pub struct Outline {
    pub triple: Option<String>,
    pub data_layout: Option<String>,
    pub functions: IndexMap<String, Function, FxBuildHasher>,
    pub globals: FxHashMap<String, Lazy<Global>>,
    pub types: FxHashMap<String, Lazy<Type>>,
    pub groups: FxHashMap<u32, Lazy<Attributes>>,
    pub nodes: FxHashMap<u32, Lazy<Node>>,
    pub named_nodes: FxHashMap<String, Lazy<Node>>,
}

/// The modules in `range` of the text.
pub fn outline(text: &str, range: Range<usize>) -> Result<Vec<Outline>, Fault> {
    let mut scanner = Scanner::new(text, range.clone());
    let mut modules = Vec::new();
    let mut draft = Draft::default();
    while scanner.skip_space() {
        let rest = &text[scanner.position..range.end];
        if draft.is_ended_by(rest) {
            modules.push(std::mem::take(&mut draft).finish(text)?);
        }
        draft.is_from_compiler |= rest.starts_with("; ModuleID");
        if scanner.skip_comment() {
            continue;
        }
        if starts_item(rest) {
            draft.item(text, &mut scanner)?;
        } else if !draft.has_items || is_banner(rest) {
            scanner.skip_line();
        } else {
            return Err(Fault::new(scanner.position, "expected a function, a global, a type or metadata"));
        }
    }
    modules.push(draft.finish(text)?);
    Ok(modules)
}

fn starts_item(line: &str) -> bool {
    const KEYWORDS: [&str; 5] = ["define", "declare", "target", "source_filename", "attributes"];
    let word = &line[..line.find(|c: char| !c.is_ascii_alphabetic() && c != '_').unwrap_or(line.len())];
    line.starts_with(['@', '%', '!'])
        || KEYWORDS.contains(&word)
        || IGNORED_ITEMS.iter().any(|start| line.starts_with(start)) && !line.starts_with("$ ")
}

fn is_banner(rest: &str) -> bool {
    BANNERS.iter().any(|banner| rest.starts_with(banner))
        || rest.lines().next().is_some_and(|line| line.contains("warning") && line.contains(" generated"))
}

#[derive(Default)]
struct Draft<'a> {
    outline: Outline,
    has_items: bool,
    has_source_name: bool,
    is_from_compiler: bool,
    /// Where each name is first mentioned, and whether any mention takes its address.
    mentions: FxHashMap<&'a str, (usize, bool)>,
}

impl<'a> Draft<'a> {
    /// Whether the line can only belong to a further module.
    fn is_ended_by(&self, line: &str) -> bool {
        let starts = |text| line.starts_with(text);
        let has_code = !self.outline.functions.is_empty();
        self.has_items && (starts("; __CLANG_OFFLOAD_BUNDLE__") || starts("*** IR Dump"))
            || has_code && self.is_from_compiler && starts("; ModuleID")
            || has_code && self.has_source_name && starts("source_filename")
            || has_code && self.outline.data_layout.is_some() && starts("target datalayout")
            || has_code && self.outline.triple.is_some() && starts("target triple")
    }

    fn item(&mut self, text: &'a str, scanner: &mut Scanner<'_>) -> Result<(), Fault> {
        let start = scanner.position;
        let keeps_alive = text[start..].starts_with('!') || text[start..].starts_with("@llvm.");
        let mut symbol = None;
        let extent = scanner.statement(&mut |range| {
            let name = &text[range.clone()];
            if name.starts_with('@') || name[1..].starts_with(|c: char| c.is_ascii_digit()) {
                symbol = symbol.or(name.strip_prefix('@'));
                let takes_address = !keeps_alive && !text[range.end..].starts_with('(');
                self.mentions.entry(name).or_insert((range.start, false)).1 |= takes_address;
            }
        })?;
        self.has_items = true;
        let item = &text[extent.range.clone()];
        let range = extent.range;
        let outline = &mut self.outline;
        let is_new = if item.starts_with("define") || item.starts_with("declare") {
            let name = identifier(symbol.ok_or_else(|| Fault::new(start, "the text ends before the function's name"))?);
            let function =
                Function { header: Lazy::new(range), body: extent.body.map(Lazy::new), is_address_taken: false };
            outline.functions.insert(name, function).is_none_or(|earlier| earlier.body.is_none())
        } else if item.starts_with(['@', '%', '!']) {
            let mut name = Scanner::new(text, range.clone());
            name.skip_name()?;
            let name = identifier(&text[start + 1..name.position]);
            match (&item[..1], name.parse()) {
                ("@", _) => outline.globals.insert(name, Lazy::new(range)).is_none(),
                ("%", _) => outline.types.insert(name, Lazy::new(range)).is_none(),
                (_, Ok(number)) => outline.nodes.insert(number, Lazy::new(range)).is_none(),
                (_, Err(_)) => outline.named_nodes.insert(name, Lazy::new(range)).is_none(),
            }
        } else {
            self.setting(item, range);
            true
        };
        if is_new { Ok(()) } else { Err(Fault::new(start, "this name is already defined")) }
    }

    fn setting(&mut self, item: &str, range: Range<usize>) {
        let quoted = item.split('"').nth(1).map(str::to_owned);
        let mut words = item.split(|c: char| c.is_whitespace() || c == '=').filter(|word| !word.is_empty());
        match (words.next(), words.next()) {
            (Some("target"), Some("triple")) => self.outline.triple = quoted,
            (Some("target"), Some("datalayout")) => self.outline.data_layout = quoted,
            (Some("source_filename"), _) => self.has_source_name = true,
            (Some("attributes"), Some(group)) => {
                if let Ok(number) = group.trim_start_matches('#').parse() {
                    self.outline.groups.insert(number, Lazy::new(range));
                }
            }
            _ => {}
        }
    }

    fn finish(mut self, text: &str) -> Result<Outline, Fault> {
        let outline = &mut self.outline;
        // LLVM forgives a missing attribute group. Compilers never leave one out, and write metadata after them.
        let needs_groups = self.is_from_compiler && self.has_source_name && outline.nodes.is_empty();
        let mut missing = None::<usize>;
        for (mention, (offset, takes_address)) in self.mentions {
            let is_defined = match mention.split_at(1) {
                ("!", number) => number.parse().is_ok_and(|number| outline.nodes.contains_key(&number)),
                ("#", number) => !needs_groups || number.parse().is_ok_and(|it| outline.groups.contains_key(&it)),
                (_, name) => {
                    let name = identifier(name);
                    let function = outline.functions.get_mut(&name).map(|it| it.is_address_taken |= takes_address);
                    function.is_some() || outline.globals.contains_key(&name) || name.starts_with("llvm.")
                }
            };
            if !is_defined {
                missing = Some(missing.map_or(offset, |earlier| earlier.min(offset)));
            }
        }
        let Some(offset) = missing else { return Ok(self.outline) };
        let mut name = Scanner::new(text, offset..text.len());
        name.skip_name()?;
        let name = &text[offset..name.position];
        Err(Fault::new(offset, format!("the module ends without defining `{name}`; was the file cut short?")))
    }
}
