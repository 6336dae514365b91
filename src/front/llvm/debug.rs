//! What debug information says about source lines, and about the names of variables and fields.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::module::Module;
use super::scan::MAX_NESTING;
use super::syntax::{Body, Global, Header, Metadata, Node};
use crate::ir::Location;

/// A place in the source.
pub struct Place {
    pub location: Location,
    /// It is in the kernel's file or the file that was compiled, and not in some header.
    pub is_own: bool,
}

pub struct Debug<'m> {
    module: &'m Module,
    own_files: Vec<Arc<str>>,
    paths: FxHashMap<(&'m str, &'m str), Arc<str>>,
}

impl<'m> Debug<'m> {
    pub fn new(module: &'m Module, kernel: &'m Header) -> Self {
        let mut debug = Self { module, own_files: Vec::new(), paths: FxHashMap::default() };
        let subprogram = debug.subprogram(kernel);
        let unit = subprogram.and_then(|it| debug.child(it, "unit"));
        debug.own_files = subprogram.into_iter().chain(unit).filter_map(|scope| debug.file(scope)).collect();
        debug
    }

    fn child(&self, node: &'m Node, key: &str) -> Option<&'m Node> {
        self.module.node(node.field(key))
    }

    fn children(&self, node: &'m Node, key: &str) -> impl Iterator<Item = &'m Node> + use<'m> {
        let module = self.module;
        self.child(node, key).into_iter().flat_map(Node::items).filter_map(move |item| module.node(Some(item)))
    }

    fn subprogram(&self, function: &'m Header) -> Option<&'m Node> {
        self.module.node(function.attributes.attachment("dbg"))
    }

    fn file(&mut self, scope: &'m Node) -> Option<Arc<str>> {
        let file = self.child(scope, "file")?;
        let (directory, name) = (file.text("directory").unwrap_or_default(), file.text("filename")?);
        Some(self.paths.entry((directory, name)).or_insert_with(|| path(directory, name)).clone())
    }

    pub fn function_location(&mut self, function: &'m Header) -> Option<Location> {
        let subprogram = self.subprogram(function)?;
        let line = subprogram.integer("line").or_else(|| subprogram.integer("scopeLine"))? as u32;
        Some(Location { file: self.file(subprogram)?, line, column: 0 })
    }

    /// Of the calls that were inlined at this `!dbg`, the innermost in the user's own file, or else the outermost.
    pub fn place(&mut self, metadata: Option<&'m Metadata>) -> Option<Place> {
        let module = self.module;
        let calls = std::iter::successors(module.node(metadata), |node| module.node(node.field("inlinedAt")));
        let mut outermost = None;
        for node in calls.take(MAX_NESTING) {
            let line = node.integer("line").filter(|&line| line > 0);
            let Some((line, file)) = line.zip(self.child(node, "scope").and_then(|it| self.file(it))) else { continue };
            let is_own = self.own_files.contains(&file);
            let location = Location { file, line: line as u32, column: node.integer("column").unwrap_or(0) as u32 };
            outermost = Some(Place { location, is_own });
            if is_own {
                break;
            }
        }
        outermost
    }

    /// The source name of each local that has one. Names from the user's own file win over a header's.
    pub fn local_names(&mut self, body: &'m Body) -> FxHashMap<&'m str, &'m str> {
        let mut names = FxHashMap::default();
        for (local, variable) in &body.variables {
            let Some(variable) = self.module.node(Some(variable)) else { continue };
            if let Some(name) = variable.text("name")
                && self.file(variable).is_some_and(|file| self.own_files.contains(&file))
            {
                names.entry(local.as_str()).or_insert(name);
            }
        }
        names
    }

    /// The source variable of each parameter.
    pub fn parameters(&self, function: &'m Header, body: &'m Body) -> Vec<Option<&'m Node>> {
        let mut variables = vec![None; function.parameters.len()];
        let Some(subprogram) = self.subprogram(function) else { return variables };
        let bound = body.variables.iter().filter_map(|(local, it)| Some((Some(local), self.module.node(Some(it))?)));
        let retained = self.children(subprogram, "retainedNodes").map(|variable| (None, variable));
        // Where the ABI split or dropped an argument, the source's numbers are not the IR's.
        let types = self.child(subprogram, "type").and_then(|ty| self.child(ty, "types"));
        let is_in_step = types.is_none_or(|types| types.fields.len() == variables.len() + 1);
        for (local, variable) in bound.chain(retained) {
            let is_ours = self.child(variable, "scope").is_some_and(|scope| std::ptr::eq(scope, subprogram));
            let Some(number) = variable.integer("arg").filter(|_| is_ours) else { continue };
            let by_name = || function.parameters.iter().position(|parameter| Some(&parameter.name) == local);
            let index = if is_in_step { (number as usize).checked_sub(1) } else { by_name() };
            if let Some(slot) = index.and_then(|index| variables.get_mut(index)) {
                *slot = Some(variable);
            }
        }
        variables
    }

    pub fn global_name(&self, global: &'m Global) -> Option<&'m str> {
        let node = self.module.node(global.attributes.attachment("dbg"))?;
        self.child(node, "var").unwrap_or(node).text("name")
    }

    /// The type in a node's field, under its typedefs and qualifiers.
    fn bare_type(&self, node: &'m Node, key: &str) -> Option<&'m Node> {
        let is_wrapper = |ty: &Node| ty.kind == "DIDerivedType" && ty.text("tag") != Some("DW_TAG_pointer_type");
        let layers = std::iter::successors(self.child(node, key), |ty| self.child(ty, "baseType"));
        layers.take(MAX_NESTING).find(|ty| !is_wrapper(ty))
    }

    pub fn is_function_pointer(&self, variable: &'m Node) -> bool {
        let pointee = self.bare_type(variable, "type").and_then(|pointer| self.bare_type(pointer, "baseType"));
        pointee.is_some_and(|pointee| pointee.kind == "DISubroutineType")
    }

    /// The path from a variable to its scalar at `offset` bits, such as `.size.x` or `.strides.2`.
    pub fn field_path(&self, variable: &'m Node, mut offset: u64) -> Option<String> {
        let (mut ty, mut path) = (self.bare_type(variable, "type")?, String::new());
        for _ in 0..MAX_NESTING {
            if ty.kind != "DICompositeType" || ty.text("tag") == Some("DW_TAG_enumeration_type") {
                return (offset == 0).then_some(path);
            }
            if ty.text("tag") == Some("DW_TAG_array_type") {
                ty = self.bare_type(ty, "baseType")?;
                let stride = ty.integer("size")?;
                path += &format!(".{}", offset.checked_div(stride)?);
                offset %= stride;
                continue;
            }
            let (member, start) = self.children(ty, "elements").find_map(|member| {
                let is_static = member.text("flags").is_some_and(|flags| flags.contains("StaticMember"));
                let size = member.integer("size").or_else(|| self.bare_type(member, "baseType")?.integer("size"))?;
                let start = member.integer("offset").unwrap_or(0);
                (!is_static && offset.checked_sub(start)? < size).then_some((member, start))
            })?;
            path.extend(member.text("name").map(|name| format!(".{name}")));
            (ty, offset) = (self.bare_type(member, "baseType")?, offset - start);
        }
        None
    }
}

/// A file's path, relative to the working directory if it lies below it.
fn path(directory: &str, name: &str) -> Arc<str> {
    let directory = Path::new(directory);
    let whole = if directory.is_absolute() { directory.join(name) } else { name.into() };
    let relative = std::env::current_dir().ok().and_then(|here| whole.strip_prefix(here).ok()).unwrap_or(&whole);
    relative.to_string_lossy().trim_start_matches("./").into()
}
