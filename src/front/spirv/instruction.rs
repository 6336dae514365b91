//! An instruction as the binary holds it, whichever form it was read from.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

/// Never 0, so that 0 can stand for none.
pub type Id = u32;
pub type Words = SmallVec<[u32; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub instructions: Vec<Instruction>,
    /// What assembly text calls its ids.
    pub names: FxHashMap<Id, String>,
    /// naga leaves some of WGSL's rules to the driver, such as that a shift counts modulo the width.
    pub is_wgsl: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// The error is the name or number of an opcode that the grammar lacks.
    pub op: Result<Op, Box<str>>,
    pub ty: Id,
    pub result: Id,
    /// The words after the type and the result.
    pub operands: Words,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// An `OpString`, or 0 for the input itself. In a binary, each instruction counts as a line.
    pub file: Id,
    pub line: u32,
    pub column: u32,
}

impl Instruction {
    pub fn new(op: Op, ty: Id, result: Id, operands: &[u32]) -> Self {
        Self { op: Ok(op), ty, result, operands: operands.into(), place: Place::default() }
    }

    pub fn is(&self, op: Op) -> bool {
        self.op == Ok(op)
    }

    pub fn name(&self) -> String {
        self.op.as_ref().map_or_else(|name| name.to_string(), |op| format!("Op{op:?}"))
    }

    /// A missing operand is 0, which names nothing.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn rest(&self, start: usize) -> &[u32] {
        self.operands.get(start..).unwrap_or_default()
    }
}

/// A literal of one or two words, low word first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low))
}

pub fn unpack_string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn pack_string(text: &str) -> impl Iterator<Item = u32> {
    let (whole, rest) = text.as_bytes().as_chunks();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain([last]).map(u32::from_le_bytes)
}
