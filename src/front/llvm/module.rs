//! One module of a file, whose items are parsed on demand and shared by all its kernels.

use std::sync::Arc;

use super::outline::Outline;
use super::parse::Parser;
use super::syntax::{Body, Global, Header, Metadata, Node};
use super::types::{DataLayout, Kind, Referent, Type};
use crate::front::document::Document;
use crate::ir::Space;
use crate::text::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Nvptx,
    Amdgpu,
    Spir,
}

impl Target {
    /// Test files often leave the triple to their command line, so the calling conventions decide then.
    fn of(outline: &Outline, text: &str) -> Self {
        let headers = outline.functions.values().map(|function| &text[function.header.range.clone()]);
        let mut hints = outline.triple.as_deref().into_iter().chain(headers);
        let named = hints.find_map(|hint| {
            let has = |words: &[&str]| words.iter().any(|word| hint.contains(word));
            match () {
                () if hint.starts_with("spir") || has(&["spir_kernel"]) => Some(Self::Spir),
                () if has(&["amdgcn", "amdgpu", "r600"]) => Some(Self::Amdgpu),
                () => has(&["nvptx", "ptx_kernel"]).then_some(Self::Nvptx),
            }
        });
        named.unwrap_or(Self::Nvptx)
    }

    /// What the target's data layout says, for a module that has none.
    fn default_layout(self, triple: &str) -> &'static str {
        match self {
            Self::Amdgpu => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-i64:64",
            _ if ["nvptx", "spir", "spirv32"].contains(&triple.split('-').next().unwrap_or_default()) => {
                "p:32:32-i64:64-i128:128"
            }
            _ => "i64:64-i128:128",
        }
    }

    /// `None` for the generic address space, and for those that the model has no word for.
    pub fn space(self, number: u32) -> Option<Space> {
        match (self, number) {
            (_, 1) | (Self::Amdgpu, 2) | (Self::Spir, 5 | 6 | 11) => Some(Space::Global),
            (_, 3) | (Self::Nvptx, 7) => Some(Space::Shared),
            (Self::Nvptx | Self::Amdgpu, 4) | (Self::Amdgpu, 6) | (Self::Spir, 2 | 9 | 12 | 13) => {
                Some(Space::Constant)
            }
            (Self::Nvptx | Self::Amdgpu, 5) | (Self::Spir, 0 | 10) => Some(Space::Private),
            _ => None,
        }
    }
}

pub struct Module {
    pub source: Arc<Document>,
    pub outline: Outline,
    pub target: Target,
    pub layout: DataLayout,
    pub is_cuda_or_hip: bool,
}

impl Module {
    pub fn new(source: Arc<Document>, outline: Outline) -> Self {
        let target = Target::of(&outline, &source.text);
        let default = target.default_layout(outline.triple.as_deref().unwrap_or_default());
        let layout = outline.data_layout.as_deref().filter(|layout| !layout.is_empty()).unwrap_or(default);
        // Clang leaves these marks in those languages alone.
        let is_cuda_or_hip = target == Target::Nvptx && source.text.contains("\"nvvm-reflect-ftz\"")
            || outline.globals.keys().any(|name| name.starts_with("__hip_cuid_"));
        Self { layout: DataLayout::new(layout, target == Target::Amdgpu), source, outline, target, is_cuda_or_hip }
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn pointer_type(&self, space: u32, referent: Referent) -> Type {
        self.layout.make(Kind::Pointer(self.layout.pointer(space, referent)))
    }

    pub fn header(&self, name: &str) -> Result<Option<&Header>, Fault> {
        let function = self.outline.functions.get(name);
        function.map(|function| function.header.get(|range| Parser::new(self, range).header())).transpose()
    }

    pub fn body(&self, header: &Header) -> Result<Option<&Body>, Fault> {
        let body = self.outline.functions.get(&header.name).and_then(|function| function.body.as_ref());
        body.map(|body| body.get(|range| Parser::new(self, range).body(header))).transpose()
    }

    /// A number that stands for it.
    pub fn function_address(&self, name: &str) -> Option<u64> {
        self.outline.functions.get_index_of(name).map(|index| 8 + 8 * index as u64)
    }

    pub fn global(&self, name: &str) -> Result<Option<&Global>, Fault> {
        self.outline.globals.get(name).map(|global| global.get(|range| Parser::new(self, range).global())).transpose()
    }

    /// The node that the metadata is or refers to.
    pub fn checked_node<'a>(&'a self, metadata: &'a Metadata) -> Result<Option<&'a Node>, Fault> {
        match metadata {
            Metadata::Node(node) => Ok(Some(node)),
            Metadata::Reference(number) => {
                let node = self.outline.nodes.get(number);
                node.map(|node| node.get(|range| Parser::new(self, range).node_item())).transpose()
            }
            Metadata::Text(_) | Metadata::Value(_) => Ok(None),
        }
    }

    /// For metadata that LLVM itself may drop, so that one which does not parse can count as absent.
    pub fn node<'a>(&'a self, metadata: Option<&'a Metadata>) -> Option<&'a Node> {
        self.checked_node(metadata?).ok()?
    }

    /// The numbered nodes whose text holds `word`.
    pub fn nodes_with(&self, word: &str) -> impl Iterator<Item = &Node> {
        let nodes = self.outline.nodes.values().filter(move |node| self.text()[node.range.clone()].contains(word));
        nodes.filter_map(|node| node.get(|range| Parser::new(self, range).node_item()).ok())
    }

    /// The nodes that named metadata lists, such as `!nvvm.annotations`.
    pub fn listed(&self, name: &str) -> Result<Vec<&Node>, Fault> {
        let Some(list) = self.outline.named_nodes.get(name) else { return Ok(Vec::new()) };
        let list = list.get(|range| Parser::new(self, range).node_item())?;
        list.items().filter_map(|item| self.checked_node(item).transpose()).collect()
    }
}
