//! Declarations of registers, variables and parameters.

use super::cursor::{Pair, Rule, integer, numbers, text_of};
use super::{Operand, Scalar};
use crate::ir::Space;
use crate::text::parse::{child, children};

/// The contents of a larger table are left unknown.
const MAX_TABLE_BYTES: u64 = 1 << 20;

const SPACES: &[(&str, Space)] = &[
    ("global", Space::Global),
    ("shared", Space::Shared),
    ("const", Space::Constant),
    ("local", Space::Private),
    ("tex", Space::Image),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Register,
    Parameter,
    Memory(Space),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub storage: Storage,
    pub scalar: Scalar,
    pub lanes: usize,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub count: Option<u32>,
    /// Outermost first. `None` for `[]`.
    pub dimensions: Vec<Option<u64>>,
    pub alignment: Option<u32>,
    pub is_extern: bool,
    /// For a parameter that is marked `.ptr`.
    pub points_to: Option<Space>,
    initialiser: Option<String>,
}

impl Declaration {
    /// Reads a `declaration` or a `formal`.
    pub(super) fn parse(pair: &Pair<'_>) -> Result<Vec<Self>, &'static str> {
        let qualifiers = children(pair, Rule::word).map(|word| &word.as_str()[1..]);
        let words: Vec<_> = qualifiers.map(|word| word.split_once("::").map_or(word, |(stem, _)| stem)).collect();
        let space = SPACES.iter().find(|row| words.contains(&row.0)).map(|row| row.1);
        let storage = match space {
            _ if words.contains(&"reg") => Storage::Register,
            _ if words.contains(&"param") => Storage::Parameter,
            Some(space) => Storage::Memory(space),
            None => return Err("this declaration names no state space"),
        };
        let scalar = words.iter().find_map(|word| Scalar::named(word)).ok_or("this declaration names no type")?;
        let (scalar, lanes) = scalar.in_lanes(words.iter().find_map(|word| Scalar::lanes_named(word)).unwrap_or(1));
        let length = |dimension| child(&dimension, Rule::expression).and_then(|it| Operand::parse(it).integer());
        let alignment = child(pair, Rule::alignment).and_then(|it| numbers(&it).next());
        let declarations = children(pair, Rule::declarator).map(|declarator| Self {
            name: text_of(&declarator, Rule::name).to_owned(),
            storage,
            scalar,
            lanes,
            count: child(&declarator, Rule::count).and_then(|it| numbers(&it).next()),
            dimensions: children(&declarator, Rule::dimension).map(length).collect(),
            alignment,
            is_extern: words.contains(&"extern"),
            points_to: words.contains(&"ptr").then_some(space.unwrap_or(Space::Global)),
            initialiser: child(&declarator, Rule::initialiser).map(|it| it.as_str().to_owned()),
        });
        Ok(declarations.collect())
    }

    pub fn element_bytes(&self) -> u64 {
        self.scalar.ty().bytes() * self.lanes as u64
    }

    /// `None` if a dimension is left open.
    pub fn bytes(&self) -> Option<u64> {
        self.dimensions.iter().try_fold(self.element_bytes(), |bytes, &length| bytes.checked_mul(length?))
    }

    pub fn is_scalar(&self) -> bool {
        self.dimensions.is_empty() && self.lanes == 1
    }

    /// The bytes that it starts with, if its initialiser is a flat list of integers.
    pub fn initial_bytes(&self) -> Option<Vec<u8>> {
        let size = self.bytes().filter(|&bytes| bytes <= MAX_TABLE_BYTES && self.scalar.sign().is_some())?;
        let list = self.initialiser.as_ref()?.trim();
        let list = list.strip_prefix('{').and_then(|list| list.strip_suffix('}')).unwrap_or(list);
        let mut bytes = Vec::new();
        for literal in list.split(',').map(str::trim) {
            let value = literal.strip_prefix('-').map_or(integer(literal), |it| integer(it).map(u64::wrapping_neg))?;
            bytes.extend(&value.to_le_bytes()[..self.scalar.ty().bytes() as usize]);
        }
        bytes.resize(size as usize, 0);
        Some(bytes)
    }
}
