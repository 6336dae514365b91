//! A call to a function with no body, as a front end describes it and a row sees it.

use crate::flow::Builder;
use crate::ir::{Space, Type, Value};

/// The results. `None`, with no effect emitted, if the name or the operands are not understood.
pub type Lowered = Option<Vec<Value>>;

pub struct Call<'a> {
    /// As LLVM IR spells it: with its overload suffixes, or mangled.
    pub name: &'a str,
    pub arguments: &'a [Argument],
    /// The scalars of the result, in order. None for `void`.
    pub results: &'a [Type],
    pub returns_float: bool,
}

/// A scalar, or the scalars of a vector or struct in order.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub lanes: Vec<Value>,
    pub is_float: bool,
    /// The space that a pointer's type names, unless it is generic.
    pub space: Option<Space>,
    /// What the call says that a pointer is a multiple of.
    pub alignment: Option<u64>,
}

impl Call<'_> {
    pub fn has_word(&self, word: &str) -> bool {
        self.name.split(['.', '_']).any(|it| it == word)
    }

    pub fn lanes(&self, index: usize) -> Option<&[Value]> {
        self.arguments.get(index).map(|argument| &argument.lanes[..])
    }

    pub fn scalar(&self, index: usize) -> Option<Value> {
        if let &[value] = self.lanes(index)? { Some(value) } else { None }
    }

    /// The first `N` arguments.
    pub fn scalars<const N: usize>(&self) -> Option<[Value; N]> {
        (0..N).map(|index| self.scalar(index)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub fn immediate(&self, builder: &Builder, index: usize) -> Option<u64> {
        builder.constant_of(self.scalar(index)?)
    }

    pub fn all_lanes(&self) -> Vec<Value> {
        self.arguments.iter().flat_map(|argument| argument.lanes.iter().copied()).collect()
    }

    /// The type of the only result.
    pub fn result(&self) -> Option<Type> {
        if let &[ty] = self.results { Some(ty) } else { None }
    }

    /// Applies `each` to the lanes of the first `N` arguments in step.
    pub fn map<const N: usize, T>(&self, mut each: impl FnMut([Value; N]) -> T) -> Option<Vec<T>> {
        let arguments = self.arguments.first_chunk::<N>()?;
        let count = self.lanes(0)?.len();
        let element = |index: usize| each(arguments.each_ref().map(|argument| argument.lanes[index]));
        arguments.iter().all(|argument| argument.lanes.len() == count).then(|| (0..count).map(element).collect())
    }
}
