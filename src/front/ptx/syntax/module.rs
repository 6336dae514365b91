//! The top level of a module. Function bodies are only delimited here, and parsed when a kernel needs them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Pair, Rule, numbers, text_of};
use super::{Body, Declaration};
use crate::text::Fault;
use crate::text::parse::{child, children};

/// How `cuobjdump` starts the lines that it puts before each module.
const BANNERS: &[&str] = &["Fatbin ", "member "];

#[derive(Debug, Default)]
pub struct Module {
    pub file: Arc<str>,
    pub text: Arc<str>,
    pub address_bits: u32,
    pub functions: IndexMap<String, Function>,
    pub variables: IndexMap<String, Declaration>,
    /// The function that each `.alias` stands for.
    pub aliases: FxHashMap<String, String>,
    /// The source files, by the numbers that `.loc` uses.
    pub sources: FxHashMap<u32, Arc<str>>,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub line: u32,
    pub results: Vec<Declaration>,
    pub parameters: Vec<Declaration>,
    /// Directives such as `.maxntid`, with their numbers.
    pub tuning: FxHashMap<String, Vec<u32>>,
    is_entry: bool,
    /// The text between the braces, and the line on which it starts.
    definition: Option<(Range<usize>, u32)>,
    parsed: OnceLock<Result<Body, Fault>>,
}

/// Where the first module starts. Banners may precede it, but not a program that holds PTX in a string.
pub fn find_module(text: &str) -> Option<usize> {
    let mut cursor = Cursor::new(text, 0, 1);
    while cursor.skip_blanks() {
        let line = cursor.rest().lines().next().unwrap_or_default();
        if line.starts_with(".version") {
            return Some(cursor.offset);
        } else if line.contains(['{', ';']) || line.contains("R\"") || line.contains("\"\"\"") {
            break;
        }
        cursor.advance(line.len());
    }
    None
}

impl Module {
    pub fn parse_all(file: &Arc<str>, text: &Arc<str>) -> Result<Vec<Self>, Fault> {
        let empty = || Self { file: file.clone(), text: text.clone(), address_bits: 32, ..Self::default() };
        let mut modules = Vec::new();
        let mut cursor = Cursor::new(text, 0, 1);
        while let Some(start) = find_module(cursor.rest()) {
            cursor.advance(start);
            let mut module = empty();
            module.item(&mut cursor)?;
            let starts_another = |rest: &str| BANNERS.iter().chain(&[".version"]).any(|it| rest.starts_with(it));
            while cursor.skip_blanks() && !starts_another(cursor.rest()) {
                module.item(&mut cursor)?;
            }
            modules.push(module);
        }
        Ok(modules)
    }

    fn item(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let start = *cursor;
        let pair = cursor.parse(Rule::item, "a directive")?;
        match pair.as_rule() {
            Rule::address_size => match numbers(&pair).next() {
                Some(bits @ (32 | 64)) => self.address_bits = bits,
                _ => return Err(start.error("addresses have 32 or 64 bits")),
            },
            Rule::file => {
                let parts = children(&pair, Rule::string).map(|it| unquote(it.as_str()));
                let path: std::path::PathBuf = parts.collect();
                self.sources.extend(numbers(&pair).next().map(|number| (number, path.to_string_lossy().into())));
            }
            Rule::section if !cursor.skip_block() => return Err(cursor.error("the file ends inside a section")),
            Rule::alias => {
                let names: Vec<_> = pair.into_inner().map(|name| name.as_str().to_owned()).collect();
                self.aliases.extend(<[String; 2]>::try_from(names).map(<(String, String)>::from));
            }
            Rule::declaration => {
                let declarations = Declaration::parse(&pair).map_err(|message| start.error(message))?;
                self.variables.extend(declarations.into_iter().map(|it| (it.name.clone(), it)));
            }
            Rule::function => {
                let function = Function::parse(&pair, start, cursor)?;
                if !self.functions.get(&function.name).is_some_and(Function::is_defined) {
                    self.functions.insert(function.name.clone(), function);
                } else if function.is_defined() {
                    return Err(start.error(format!("`{}` is defined twice", function.name)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The function of that name, with its number.
    pub fn function(&self, name: &str) -> Option<(usize, &Function)> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.functions.get_full(name).map(|(number, _, function)| (number, function))
    }
}

impl Function {
    /// `cursor` is past the header, and is moved past the body.
    fn parse(header: &Pair<'_>, start: Cursor<'_>, cursor: &mut Cursor<'_>) -> Result<Self, Fault> {
        let name = text_of(header, Rule::name).to_owned();
        let formals = |rule| {
            let formals = children(header, rule).flat_map(Pair::into_inner).map(|it| Declaration::parse(&it));
            formals.collect::<Result<Vec<_>, _>>().map(|it| it.concat()).map_err(|message| start.error(message))
        };
        let directive = |it| (text_of(&it, Rule::word).to_owned(), numbers(&it).collect());
        let inside = *cursor;
        let has_body = child(header, Rule::open).is_some();
        if has_body && !cursor.skip_block() {
            return Err(cursor.error(format!("the file ends inside `{name}`")));
        }
        Ok(Self {
            name,
            line: start.line,
            results: formals(Rule::results)?,
            parameters: formals(Rule::parameters)?,
            tuning: children(header, Rule::tuning).map(directive).collect(),
            is_entry: child(header, Rule::entry).is_some(),
            definition: has_body.then(|| (inside.offset..cursor.offset - 1, inside.line)),
            parsed: OnceLock::new(),
        })
    }

    pub fn is_defined(&self) -> bool {
        self.definition.is_some()
    }

    pub fn is_kernel(&self) -> bool {
        self.is_entry && self.is_defined()
    }

    /// Parses the body anew. It is empty if the function is only declared.
    pub fn parse_body(&self, module: &Module) -> Result<Body, Fault> {
        let (range, line) = self.definition.clone().unwrap_or_default();
        Body::parse(&module.text[..range.end], range.start, line)
    }

    /// Keeps the body, for a function that is called from many places.
    pub fn body(&self, module: &Module) -> Result<&Body, Fault> {
        self.parsed.get_or_init(|| self.parse_body(module)).as_ref().map_err(Clone::clone)
    }
}

/// nvcc writes each byte outside ASCII as three octal digits. Other compilers leave a Windows path's backslashes bare.
fn unquote(literal: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = &literal.as_bytes()[1..literal.len() - 1];
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', byte @ (b'\\' | b'"'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
    }
}
