//! What NVIDIA's operations mean: the `llvm.nvvm.*` intrinsics, the `__nv_*` library, and PTX's special instructions.
//!
//! An intrinsic and its PTX instruction are spelt with nearly the same words, so one row serves both, and reads its
//! variant from the name. Start at [`lower`] for a call, and at [`perform`] for an instruction.

mod barriers;
mod copies;
mod descriptors;
pub mod float;
mod images;
pub mod integer;
mod library;
mod matrix;
pub mod memory;
pub mod registers;
pub mod tensor_cores;
pub mod tensors;
mod warp;
mod warpgroup;

use super::{Call, table};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::ir::{Type, Value};

/// nvcc declares this much for shared memory whose size the launch gives, whatever its type.
pub const DYNAMIC_SHARED_ALIGNMENT: u64 = 16;

/// An intrinsic, library function or instruction, with its vectors split into scalars.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    /// Without `llvm.nvvm.` or `__nv_`.
    pub name: &'a str,
    /// In the intrinsic's order.
    pub operands: &'a [Value],
    pub results: &'a [Type],
}

impl<'a> Operation<'a> {
    fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.name.split(is_separator).filter(|word| !word.is_empty())
    }

    fn has(&self, word: &str) -> bool {
        self.words().any(|it| it == word)
    }

    /// What the first of the name's words that is in `table` stands for.
    fn choose<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        self.words().find_map(|word| table.iter().find(|row| row.0 == word)).map(|row| row.1)
    }

    /// The first `N` operands.
    fn take<const N: usize>(&self) -> Option<[Value; N]> {
        self.operands.first_chunk().copied()
    }

    /// The type of the only result.
    fn result(&self) -> Option<Type> {
        <[Type; 1]>::try_from(self.results).ok().map(|[ty]| ty)
    }

    /// Whether the name starts with the words of `prefix`.
    fn starts_with(&self, prefix: &str) -> bool {
        let same = |(a, b): (u8, u8)| a == b || is_separator(a.into()) && is_separator(b.into());
        self.name.bytes().zip(prefix.bytes()).all(same)
            && self.name.get(prefix.len()..).is_some_and(|rest| rest.chars().next().is_none_or(is_separator))
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, '.' | '_' | ':')
}

/// Emits an operation and gives its results. `None` if this variant, or these operands, are not understood.
pub type Meaning = fn(&mut Builder, &Operation<'_>) -> Lowered;

/// Its names are the first words of those that it covers. The first row that matches wins.
type Row = table::Row<Meaning>;

const INTRINSICS: &[&[Row]] = &[
    registers::ROWS,
    barriers::ROWS,
    warp::ROWS,
    memory::ROWS,
    copies::ROWS,
    tensors::ROWS,
    warpgroup::ROWS,
    tensor_cores::ROWS,
    matrix::ROWS,
    images::ROWS,
    integer::ROWS,
    float::ROWS,
];

/// Each prefix of a function's name, with the tables for what follows it.
const FAMILIES: &[(&str, &[&[Row]])] =
    &[("llvm.nvvm.", INTRINSICS), ("__nv_", &[library::DEVICE]), ("", &[library::RUNTIME])];

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let (name, prefix, tables) =
        FAMILIES.iter().find_map(|&(prefix, tables)| Some((call.name.strip_prefix(prefix)?, prefix, tables)))?;
    let operands = call.all_lanes();
    let operation = Operation { name, operands: &operands, results: call.results };
    let fallback = (prefix == "__nv_").then_some(library::mathematics as Meaning);
    find(tables, &operation).or(fallback)?(builder, &operation)
}

/// Emits the intrinsic that `operation` names.
pub fn perform(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    find(INTRINSICS, operation)?(builder, operation)
}

fn find(tables: &[&[Row]], operation: &Operation<'_>) -> Option<Meaning> {
    let mut rows = tables.iter().copied().flatten();
    rows.find(|row| row.names().any(|name| operation.starts_with(name))).map(|row| row.lower)
}

/// Each family of names, with what it does.
pub fn supported() -> Vec<(String, String)> {
    let mut supported = registers::supported();
    for (prefix, tables) in FAMILIES {
        for row in tables.iter().copied().flatten() {
            supported.extend(row.names().map(|name| (format!("{prefix}{name}*"), row.meaning.to_owned())));
        }
    }
    supported.push(("__nv_*".to_owned(), "any other function of numbers alone: floating-point arithmetic".to_owned()));
    supported
}

/// Results that depend on the operands alone.
pub fn opaque(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    Some(builder.opaque(operation.name, operation.operands, operation.results))
}

/// No effect that a property can see, and results, if any, that may differ each time.
pub fn unknown(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    Some(builder.unknowns(operation.name, operation.results))
}
