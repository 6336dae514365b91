//! Tables of functions that are named as LLVM's intrinsics are, and the meanings that many of their rows share.

use super::{Argument, Call, opencl, table};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::ir::{Op, Value};

/// Its names have no overload suffixes, and a `*` only at the end.
pub type Row = table::Row<fn(&mut Builder, &Call<'_>) -> Lowered>;

/// Rows whose names all follow one prefix. The first that matches wins.
pub struct Family {
    pub prefix: &'static str,
    pub tables: &'static [&'static [Row]],
}

impl Family {
    fn rows(&self) -> impl Iterator<Item = &'static Row> + use<> {
        self.tables.iter().copied().flatten()
    }

    fn find<'a>(&self, name: &'a str) -> Option<(&'static Row, &'a str)> {
        let whole = name.strip_prefix(self.prefix)?;
        let stem = without_overloads(whole);
        self.rows().find_map(|row| {
            row.names().find_map(|name| match name.strip_suffix('*') {
                Some(start) => whole.starts_with(start).then_some((row, whole)),
                None => (whole.starts_with(name) && without_overloads(name) == stem).then_some((row, name)),
            })
        })
    }

    pub fn knows(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The row sees the name as it lists it, or in full if it ends in `*`, but without the prefix.
    pub fn lower(&self, builder: &mut Builder, call: &Call<'_>) -> Lowered {
        let (row, name) = self.find(call.name)?;
        (row.lower)(builder, &Call { name, ..*call })
    }

    pub fn supported(&self) -> impl Iterator<Item = (String, String)> {
        self.rows().map(|row| row.listed(self.prefix))
    }
}

/// Drops suffixes such as `.v4f32.p1i8.sl_i32i1s`.
fn without_overloads(name: &str) -> &str {
    let is_type = |word: &str| {
        let digits = ["i", "f", "bf", "p", "v", "a"].iter().filter_map(|letter| word.strip_prefix(letter));
        word.starts_with("sl_") || digits.into_iter().any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    &name[..dots.find(|&at| is_type(&name[at + 1..])).unwrap_or(name.len())]
}

/// A row for results that depend on the operands alone.
pub fn pure(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    Some(builder.opaque(call.name, &call.all_lanes(), call.results))
}

/// A row for no effect that a property can see, and results, if any, that may differ each time.
pub fn unknown(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    Some(builder.unknowns(call.name, call.results))
}

pub fn identity(_: &mut Builder, call: &Call<'_>) -> Lowered {
    call.lanes(0).map(<[Value]>::to_vec)
}

pub fn fail(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    builder.trap();
    unknown(builder, call)
}

/// The meaning of OpenCL's builtin `name` for the first `count` arguments.
pub fn like(builder: &mut Builder, call: &Call<'_>, name: &str, count: usize) -> Lowered {
    let arguments: &[Argument] = call.arguments.get(..count)?;
    opencl::lower(builder, &Call { name, arguments, ..*call })
}

/// A row for results that may be anything, anew at each call.
pub fn clock(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    Some(call.results.iter().map(|&ty| builder.compute(Op::Any, &[], ty)).collect())
}

#[cfg(test)]
mod tests {
    use super::without_overloads;

    #[test]
    fn only_types_are_overloads() {
        assert_eq!(without_overloads("memcpy.p0i8.p1i8.i64"), "memcpy");
        assert_eq!(without_overloads("image.load.2d.sl_v4f32i32s.i32"), "image.load.2d");
        assert_eq!(without_overloads("s.barrier.init"), "s.barrier.init");
    }
}
