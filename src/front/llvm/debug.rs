//! What debug information says about source lines, and about the names and types of variables and fields.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::module::Module;
use super::scan::MAX_NESTING;
use super::syntax::{Body, Global, Header, Metadata, Node};
use crate::front::libraries::is_library;
use crate::ir::{ElementKind, Location, Pointee};

/// How many types are looked at to find the alignment of one. Malformed ones can form a cycle.
const MAX_MEMBERS: usize = 200;

/// A place in the source.
pub struct Place {
    pub location: Location,
    /// It is in the kernel's file or the file that was compiled, and not in some header.
    pub is_own: bool,
}

/// A place, with the name of the function that it lies in.
pub type Activation = (Location, Option<Arc<str>>);

/// The source text of a loop.
pub struct Extent<'m> {
    /// The call that it was inlined at.
    call: Option<&'m Node>,
    start: (u64, u64),
    end: (u64, u64),
}

pub struct Debug<'m> {
    module: &'m Module,
    own_files: Vec<Arc<str>>,
    paths: FxHashMap<(&'m str, &'m str), Arc<str>>,
    /// By the address of a `DILocation`. Those of calls come up for each instruction that was inlined there.
    activations: FxHashMap<usize, Option<Activation>>,
}

impl<'m> Debug<'m> {
    pub fn new(module: &'m Module, kernel: &'m Header) -> Self {
        let (own_files, paths, activations) = Default::default();
        let mut debug = Self { module, own_files, paths, activations };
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
        let directory = file.text("directory").unwrap_or_default();
        let name = file.text("filename")?;
        Some(self.paths.entry((directory, name)).or_insert_with(|| path(directory, name)).clone())
    }

    pub fn function_location(&mut self, function: &'m Header) -> Option<Location> {
        let subprogram = self.subprogram(function)?;
        let line = subprogram.integer("line").or_else(|| subprogram.integer("scopeLine"))? as u32;
        Some(Location::new(self.file(subprogram)?, line, 0))
    }

    /// Of the calls that were inlined at this `!dbg`, the innermost in the user's own file, or else the outermost.
    pub fn place(&mut self, metadata: Option<&'m Metadata>) -> Option<Place> {
        let module = self.module;
        let calls = std::iter::successors(module.node(metadata), |node| module.node(node.field("inlinedAt")));
        let mut outermost = None;
        for node in calls.take(MAX_NESTING) {
            let Some(location) = self.location(node) else { continue };
            let is_own = self.own_files.contains(&location.file);
            outermost = Some(Place { location, is_own });
            if is_own {
                break;
            }
        }
        outermost
    }

    fn location(&mut self, node: &'m Node) -> Option<Location> {
        let line = node.integer("line").filter(|&line| line > 0)?;
        let file = self.file(self.child(node, "scope")?)?;
        Some(Location::new(file, line as u32, node.integer("column").unwrap_or(0) as u32))
    }

    pub fn is_inlined(&self, metadata: Option<&'m Metadata>) -> bool {
        self.module.node(metadata).is_some_and(|node| node.field("inlinedAt").is_some())
    }

    /// This `!dbg` and the calls that it was inlined at, innermost first, but for those in libraries.
    pub fn activations(&mut self, metadata: Option<&'m Metadata>) -> Vec<Activation> {
        let module = self.module;
        let calls = std::iter::successors(module.node(metadata), |node| module.node(node.field("inlinedAt")));
        let remembered = |node: &'m Node| {
            let key = std::ptr::from_ref(node).addr();
            self.activations.get(&key).cloned().unwrap_or_else(|| {
                let activation = self.activation(node);
                self.activations.entry(key).or_insert(activation).clone()
            })
        };
        let mut activations: Vec<Activation> = calls.take(MAX_NESTING).filter_map(remembered).collect();
        // An OpenCL kernel seems to call itself, once the function that holds its body has been inlined.
        if matches!(&activations[..], [.., (_, Some(inner)), (_, Some(outer))] if inner == outer) {
            activations.pop();
        }
        activations
    }

    fn activation(&mut self, node: &'m Node) -> Option<Activation> {
        let location = self.location(node).filter(|it| self.own_files.contains(&it.file) || !is_library(&it.file))?;
        let scopes = std::iter::successors(Some(node), |scope| self.child(scope, "scope"));
        let function = scopes.take(MAX_NESTING).find(|scope| scope.kind == "DISubprogram");
        Some((location, function.and_then(|function| function.text("name")).map(Arc::from)))
    }

    /// From `!llvm.loop`. A loop that a macro made has none, since all of it is at one place.
    pub fn loop_extent(&self, metadata: Option<&'m Metadata>) -> Option<Extent<'m>> {
        let nodes = self.module.node(metadata)?.items().filter_map(|item| self.module.node(Some(item)));
        let mut places = nodes.filter(|node| node.kind == "DILocation");
        let first = places.next()?;
        let extent = Extent { call: self.child(first, "inlinedAt"), start: point(first), end: point(places.next()?) };
        (extent.start < extent.end).then_some(extent)
    }

    /// Whether this `!dbg`, or a call that was inlined at it, lies in the loop.
    pub fn is_within(&self, metadata: Option<&'m Metadata>, extent: &Extent<'m>) -> bool {
        let calls = std::iter::successors(self.module.node(metadata), |node| self.child(node, "inlinedAt"));
        calls.take(MAX_NESTING).any(|node| {
            self.child(node, "inlinedAt").map(std::ptr::from_ref) == extent.call.map(std::ptr::from_ref)
                && (extent.start..=extent.end).contains(&point(node))
        })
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

    /// Optimised code keeps a list of each function's variables.
    pub fn parameter_named(&self, function: &'m Header, name: &str) -> Option<&'m Node> {
        let mut variables = self.children(self.subprogram(function)?, "retainedNodes");
        variables.find(|it| it.integer("arg").is_some() && it.text("name") == Some(name))
    }

    pub fn global_variable(&self, global: &'m Global) -> Option<&'m Node> {
        let node = self.module.node(global.attributes.attachment("dbg"))?;
        Some(self.child(node, "var").unwrap_or(node))
    }

    pub fn global_name(&self, global: &'m Global) -> Option<&'m str> {
        self.global_variable(global)?.text("name")
    }

    /// The type of a global that is a number, or the innermost element of one that is an array.
    pub fn global_element(&self, global: &'m Global) -> Option<Pointee> {
        let variable = self.global_variable(global)?;
        self.bare_type(variable, "type").filter(|ty| is_array(ty) || ty.kind == "DIBasicType")?;
        self.innermost(variable, "type")
    }

    /// What the pointer at `offset` bits of a variable points to.
    pub fn pointee(&self, variable: &'m Node, offset: u64) -> Option<Pointee> {
        let (_, pointer) = self.field(variable, offset)?;
        self.innermost(Some(pointer).filter(|ty| is_pointer(ty))?, "baseType")
    }

    /// Of the scalar at `offset` bits of a variable.
    pub fn is_unsigned(&self, variable: &'m Node, offset: u64) -> bool {
        self.field(variable, offset).is_some_and(|(_, ty)| self.is_unsigned_type(ty))
    }

    fn is_unsigned_type(&self, ty: &'m Node) -> bool {
        let underlying = self.bare_type(ty, "baseType").filter(|_| ty.text("tag") == Some("DW_TAG_enumeration_type"));
        let encoding = underlying.unwrap_or(ty).text("encoding");
        matches!(encoding, Some("DW_ATE_unsigned" | "DW_ATE_unsigned_char" | "DW_ATE_boolean" | "DW_ATE_UTF"))
    }

    /// The type in a node's field, or the innermost element if that is an array.
    fn innermost(&self, node: &'m Node, key: &str) -> Option<Pointee> {
        let mut layers = std::iter::successors(self.bare_type(node, key), |ty| self.bare_type(ty, "baseType"));
        let ty = layers.by_ref().take(MAX_NESTING).find(|ty| !is_array(ty))?;
        let lane = if is_vector(ty) { layers.next()? } else { ty };
        let kind = match lane.text("encoding") {
            Some("DW_ATE_float") => ElementKind::Float,
            _ if ty.kind == "DICompositeType" && ty.text("tag") != Some("DW_TAG_enumeration_type") => {
                ElementKind::Composite
            }
            _ if self.is_unsigned_type(ty) || is_pointer(ty) => ElementKind::UNSIGNED,
            _ => ElementKind::SIGNED,
        };
        let mut budget = MAX_MEMBERS;
        Some(Pointee::new(ty.integer("size")? / 8, kind, self.alignment(node, key, &mut budget)))
    }

    /// Of the type in a node's field. Only an alignment that the source spells out is recorded, so others are derived.
    fn alignment(&self, node: &'m Node, key: &str, budget: &mut usize) -> u64 {
        let Some(ty) = self.child(node, key).filter(|_| *budget > 0) else { return 1 };
        *budget -= 1;
        if let Some(bits @ 8..) = ty.integer("align") {
            return bits / 8;
        }
        let divisor = |bits: u64| 1 << (bits / 8).trailing_zeros().min(32);
        let natural = divisor(ty.integer("size").unwrap_or(0).max(8));
        if is_array(ty) || ty.kind == "DIDerivedType" && !is_pointer(ty) {
            return self.alignment(ty, "baseType", budget);
        } else if ty.kind != "DICompositeType" || is_vector(ty) || ty.text("tag") == Some("DW_TAG_enumeration_type") {
            return natural;
        }
        let mut widest = 1;
        for member in self.children(ty, "elements").filter(|it| it.kind == "DIDerivedType" && !is_static(it)) {
            let own = member.integer("align").map_or_else(|| self.alignment(member, "baseType", budget), |it| it / 8);
            let is_bit_field = member.text("flags").is_some_and(|flags| flags.contains("BitField"));
            // A member that is out of line shows that the struct is packed.
            if !is_bit_field && divisor(member.integer("offset").unwrap_or(0)) < own {
                return 1;
            }
            widest = widest.max(own);
        }
        if natural < widest { 1 } else { widest }
    }

    /// The type in a node's field, under its typedefs and qualifiers.
    fn bare_type(&self, node: &'m Node, key: &str) -> Option<&'m Node> {
        let is_wrapper = |ty: &Node| ty.kind == "DIDerivedType" && !is_pointer(ty);
        let layers = std::iter::successors(self.child(node, key), |ty| self.child(ty, "baseType"));
        layers.take(MAX_NESTING).find(|ty| !is_wrapper(ty))
    }

    pub fn is_function_pointer(&self, variable: &'m Node) -> bool {
        let pointee = self.bare_type(variable, "type").and_then(|pointer| self.bare_type(pointer, "baseType"));
        pointee.is_some_and(|pointee| pointee.kind == "DISubroutineType")
    }

    /// The path from a variable to its scalar at `offset` bits, such as `.size.x` or `.strides.2`.
    pub fn field_path(&self, variable: &'m Node, offset: u64) -> Option<String> {
        self.field(variable, offset).map(|(path, _)| path)
    }

    /// That path, and the scalar's type.
    fn field(&self, variable: &'m Node, offset: u64) -> Option<(String, &'m Node)> {
        self.field_in(self.type_of(variable)?, offset)
    }

    pub fn type_of(&self, variable: &'m Node) -> Option<&'m Node> {
        self.bare_type(variable, "type")
    }

    /// What a pointer or a reference points to.
    pub fn target_type(&self, pointer: &'m Node) -> Option<&'m Node> {
        self.bare_type(Some(pointer).filter(|ty| is_pointer(ty))?, "baseType")
    }

    /// The path to the scalar at `offset` bits of a type, and that scalar's type.
    pub fn field_in(&self, mut ty: &'m Node, mut offset: u64) -> Option<(String, &'m Node)> {
        let mut path = String::new();
        for _ in 0..MAX_NESTING {
            if ty.kind != "DICompositeType" || ty.text("tag") == Some("DW_TAG_enumeration_type") {
                return (offset == 0).then_some((path, ty));
            }
            if ty.text("tag") == Some("DW_TAG_array_type") {
                ty = self.bare_type(ty, "baseType")?;
                let stride = ty.integer("size")?;
                path += &format!(".{}", offset.checked_div(stride)?);
                offset %= stride;
                continue;
            }
            let (member, start) = self.children(ty, "elements").find_map(|member| {
                let size = member.integer("size").or_else(|| self.bare_type(member, "baseType")?.integer("size"))?;
                let start = member.integer("offset").unwrap_or(0);
                (!is_static(member) && offset.checked_sub(start)? < size).then_some((member, start))
            })?;
            path.extend(member.text("name").map(|name| format!(".{name}")));
            (ty, offset) = (self.bare_type(member, "baseType")?, offset - start);
        }
        None
    }
}

fn point(location: &Node) -> (u64, u64) {
    (location.integer("line").unwrap_or(0), location.integer("column").unwrap_or(0))
}

fn is_pointer(ty: &Node) -> bool {
    matches!(ty.text("tag"), Some("DW_TAG_pointer_type" | "DW_TAG_reference_type" | "DW_TAG_rvalue_reference_type"))
}

fn is_vector(ty: &Node) -> bool {
    ty.text("flags").is_some_and(|flags| flags.contains("Vector"))
}

fn is_array(ty: &Node) -> bool {
    ty.text("tag") == Some("DW_TAG_array_type") && !is_vector(ty)
}

fn is_static(member: &Node) -> bool {
    member.text("flags").is_some_and(|flags| flags.contains("StaticMember"))
}

/// A file's path, relative to the working directory if it lies below it.
fn path(directory: &str, name: &str) -> Arc<str> {
    let directory = Path::new(directory);
    let whole = if directory.is_absolute() { directory.join(name) } else { name.into() };
    let relative = std::env::current_dir().ok().and_then(|here| whole.strip_prefix(here).ok()).unwrap_or(&whole);
    relative.to_string_lossy().trim_start_matches("./").into()
}
