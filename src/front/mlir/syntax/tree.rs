//! Operations, regions and blocks.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{AffineMap, Attribute, Type};
use crate::ir::index_type;

index_type! {
    /// One SSA value. Unique in its file, although the text reuses names.
    ValueId
}

pub struct File {
    pub name: Arc<str>,
    pub operations: Vec<Operation>,
    /// Locations are defined after their uses, so they alone are looked up late.
    pub locations: FxHashMap<Arc<str>, Attribute>,
    /// The offsets of the `// -----` lines that cut it into independent parts, as in tests and in dumps of passes.
    pub(super) cuts: Vec<usize>,
}

impl File {
    /// The top-level operations of the part that holds this offset.
    pub fn part_at(&self, offset: usize) -> &[Operation] {
        let part = |offset: usize| self.cuts.partition_point(|&cut| cut < offset);
        let start = self.operations.partition_point(|it| part(it.offset) < part(offset));
        &self.operations[start..self.operations.partition_point(|it| part(it.offset) <= part(offset))]
    }
}

/// A use or a definition of a value.
#[derive(Clone, Debug)]
pub struct Name {
    /// Without the `%`. The results of `%x:2` are `x` and `x#1`.
    pub text: Arc<str>,
    pub id: ValueId,
}

impl Name {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.strip_suffix("#0").unwrap_or(text).into(), id: ValueId::new(0) }
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Name,
    /// A custom form leaves out the types that follow from the operands.
    pub ty: Option<Type>,
}

impl Definition {
    /// For a value that the text does not define.
    pub fn named(text: &str) -> Self {
        Self { name: Name::new(text), ty: None }
    }
}

#[derive(Debug, Default)]
pub struct Operation {
    pub name: Arc<str>,
    pub results: Vec<Definition>,
    pub operands: Vec<Name>,
    /// How many operands each group has, for an operation with several groups of varying length.
    pub segments: Vec<usize>,
    /// Properties too.
    pub attributes: Vec<(Arc<str>, Attribute)>,
    pub successors: Vec<Arc<str>>,
    pub regions: Vec<Region>,
    pub location: Option<Attribute>,
    /// It is in a custom form that no format matches, so its operands and types are a guess.
    pub is_guessed: bool,
    /// The byte at which it starts.
    pub offset: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Default)]
pub struct Region {
    pub blocks: Vec<Block>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub label: Option<Arc<str>>,
    pub arguments: Vec<Definition>,
    pub operations: Vec<Operation>,
}

impl Operation {
    pub fn dialect(&self) -> &str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// The name without its dialect.
    pub fn mnemonic(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(_, mnemonic)| mnemonic)
    }

    pub fn is(&self, name: &str) -> bool {
        &*self.name == name
    }

    /// `names` are those of operations and of whole dialects, separated by white space.
    pub fn is_among(&self, names: &str) -> bool {
        names.split_ascii_whitespace().any(|name| self.is(name) || name == self.dialect())
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|(key, _)| &**key == name).map(|(_, value)| value)
    }

    /// The first that is present, for an attribute whose name depends on the version.
    pub fn any_attribute(&self, names: &[&str]) -> Option<&Attribute> {
        names.iter().find_map(|name| self.attribute(name))
    }

    /// Whether the attribute is present, and not `false`.
    pub fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| value.integer() != Some(0))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.attribute(name)?.integer()
    }

    pub fn integers(&self, name: &str) -> Option<Vec<i64>> {
        self.attribute(name)?.integers()
    }

    pub fn map(&self, name: &str) -> Option<&AffineMap> {
        self.attribute(name)?.map()
    }

    pub fn ty(&self, name: &str) -> Option<&Type> {
        self.attribute(name)?.ty()
    }

    pub fn word(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.word()
    }

    pub fn symbol(&self) -> Option<&str> {
        self.word("sym_name")
    }

    /// The positions of the operands of one group.
    pub fn segment(&self, index: usize) -> Range<usize> {
        let start = self.segments.iter().take(index).sum();
        start..start + self.segments.get(index).unwrap_or(&0)
    }

    /// The first block of a region.
    pub fn entry(&self, region: usize) -> Option<&Block> {
        self.regions.get(region)?.blocks.first()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flat_map(|region| &region.blocks)
    }

    pub fn children(&self) -> impl Iterator<Item = &Operation> {
        self.blocks().flat_map(|block| &block.operations)
    }

    /// Visits this operation and then each one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Operation)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// Whether it hands control back to the operation around it.
    pub fn ends_region(&self) -> bool {
        matches!(
            &*self.name,
            "scf.yield"
                | "scf.condition"
                | "scf.reduce"
                | "scf.reduce.return"
                | "scf.forall.in_parallel"
                | "affine.yield"
                | "gpu.yield"
                | "gpu.terminator"
                | "vector.yield"
                | "memref.atomic_yield"
                | "memref.alloca_scope.return"
                | "spirv.mlir.merge"
                | "tt.reduce.return"
                | "tt.scan.return"
                | "tt.map_elementwise.return"
                | "ttg.warp_yield"
                | "ttg.warp_return"
        )
    }

    /// Whether it leaves the function, from however deep in it.
    pub fn is_return(&self) -> bool {
        matches!(
            &*self.name,
            "func.return" | "gpu.return" | "llvm.return" | "tt.return" | "spirv.Return" | "spirv.ReturnValue"
        )
    }
}

impl Block {
    /// A custom form may leave out one that passes nothing on.
    pub fn terminator(&self) -> Option<&Operation> {
        self.operations.last().filter(|last| last.ends_region())
    }

    pub fn yielded(&self) -> &[Name] {
        self.terminator().map_or(&[], |last| &last.operands)
    }

    /// The operation in this block that gives `value`.
    pub fn producer(&self, value: ValueId) -> Option<&Operation> {
        self.operations.iter().rev().find(|operation| operation.results.iter().any(|it| it.name.id == value))
    }
}
