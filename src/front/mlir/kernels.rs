//! Finds the kernels of a file, and what surrounds each of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{File, Operation};
use crate::front::demangle;

const MARKS: &[&str] = &["gpu.kernel", "kernel", "nvvm.kernel", "rocdl.kernel", "spirv.entry_point_abi"];
const CONVENTIONS: &[&str] = &["amdgpu_kernelcc", "ptx_kernelcc", "spir_kernelcc"];
const IDS: &[&str] = &["gpu.thread_id", "gpu.block_id", "gpu.global_id", "nvvm.read.ptx.sreg.tid", "rocdl.workitem.id"];

/// A function, a `gpu.launch`, or a nest of loops that are mapped to blocks and threads.
pub struct Kernel {
    pub name: String,
    pub symbol: String,
    /// The offsets of the operations around it, outermost first, and then its own.
    path: Vec<usize>,
}

/// A kernel's place in its file.
pub struct Site<'a> {
    /// The operations around it, outermost first, and then itself.
    pub path: Vec<&'a Operation>,
    /// The top-level operations of its part of the file.
    top: &'a [Operation],
}

impl Kernel {
    pub fn site<'a>(&self, file: &'a File) -> Site<'a> {
        let at = |operations: &'a [Operation], offset| {
            operations.binary_search_by_key(&offset, |it| it.offset).ok().map(|index| &operations[index])
        };
        let mut path: Vec<&Operation> = Vec::new();
        for &offset in &self.path {
            path.extend(match path.last() {
                None => at(&file.operations, offset),
                Some(outer) => outer.blocks().find_map(|block| at(&block.operations, offset)),
            });
        }
        Site { path, top: file.part_at(self.path[0]) }
    }
}

impl<'a> Site<'a> {
    pub fn kernel(&self) -> &'a Operation {
        self.path[self.path.len() - 1]
    }

    /// The kernel, or the host function that launches it.
    pub fn function(&self) -> Option<&'a Operation> {
        self.path.iter().copied().rfind(|it| is_function(it))
    }

    /// What the modules around the kernel hold, the innermost module last.
    pub fn neighbours(&self) -> impl Iterator<Item = &'a Operation> {
        let modules = self.path.iter().take_while(|it| !is_function(it));
        self.top.iter().chain(modules.flat_map(|module| module.children()))
    }
}

pub fn find(file: &File) -> Vec<Kernel> {
    let mut search = Search::default();
    file.operations.iter().for_each(|top| search.visit(top, None, &FxHashSet::default()));
    // Some compilers mark their kernels only when they have reached LLVM.
    if search.marked.is_empty() {
        search.unmarked.retain(|kernel| !search.called.contains(kernel.symbol.as_str()));
        return search.unmarked;
    }
    search.marked
}

/// Those that are no kernels, and have a body.
pub fn functions(file: &File) -> Vec<Kernel> {
    let mut search = Search::default();
    file.operations.iter().for_each(|top| search.visit(top, None, &FxHashSet::default()));
    search.functions
}

#[derive(Default)]
struct Search<'a> {
    path: Vec<usize>,
    marked: Vec<Kernel>,
    /// Functions that read thread ids.
    unmarked: Vec<Kernel>,
    functions: Vec<Kernel>,
    called: FxHashSet<&'a str>,
    /// How many kernels each host function, by its offset, has launched so far.
    launches: FxHashMap<usize, usize>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, operation: &'a Operation, host: Option<&'a Operation>, entry_points: &FxHashSet<&str>) {
        self.path.push(operation.offset);
        let symbol = operation.symbol().unwrap_or_default();
        if is_function(operation) && (is_marked(operation) || entry_points.contains(symbol)) {
            self.marked.push(self.kernel(symbol.to_owned()));
        } else if operation.is("gpu.launch") || is_mapped(operation) && !host.is_some_and(reads_ids) {
            let count = self.launches.entry(host.map_or(0, |it| it.offset)).and_modify(|it| *it += 1).or_insert(1);
            let host = host.and_then(Operation::symbol).unwrap_or("launch");
            let symbol = if *count == 1 { host.to_owned() } else { format!("{host}_{count}") };
            self.marked.push(self.kernel(symbol));
        } else {
            if is_function(operation) && reads_ids(operation) {
                self.unmarked.push(self.kernel(symbol.to_owned()));
            }
            if is_function(operation) {
                self.functions.push(self.kernel(symbol.to_owned()));
            }
            self.called.extend(operation.word("callee"));
            let host = Some(operation).filter(|it| is_function(it)).or(host);
            let entry_points = operation.children().filter(|it| it.is("spirv.EntryPoint"));
            let entry_points = entry_points.filter_map(|it| it.word("fn")).collect();
            operation.children().for_each(|child| self.visit(child, host, &entry_points));
        }
        self.path.pop();
    }

    fn kernel(&self, symbol: String) -> Kernel {
        Kernel { name: demangle(&symbol), symbol, path: self.path.clone() }
    }
}

pub fn is_function(operation: &Operation) -> bool {
    operation.mnemonic() == "func" && operation.entry(0).is_some()
}

/// Whether it is a parallel loop whose iterations are given to blocks or threads.
pub fn is_mapped(operation: &Operation) -> bool {
    let on_gpu = |name: &str| name.starts_with("gpu.") || name.ends_with("workgroup_mapping");
    let mut mappings = operation.attribute("mapping").into_iter().flat_map(|mapping| mapping.items());
    (operation.is("scf.forall") || operation.is("scf.parallel"))
        && mappings.any(|it| it.record_name().is_some_and(on_gpu) && !it.mentions("sequential"))
}

pub fn is_private(function: &Operation) -> bool {
    function.has("private") || function.word("sym_visibility") == Some("private")
}

fn is_marked(function: &Operation) -> bool {
    function.has_any(MARKS)
        || function.has_any(CONVENTIONS)
        || function.word("CConv").is_some_and(|convention| CONVENTIONS.contains(&convention))
        || function.is("tt.func") && !is_private(function)
}

/// Outside the launches that it holds.
fn reads_ids(operation: &Operation) -> bool {
    IDS.iter().any(|id| operation.name.starts_with(id))
        || !operation.is("gpu.launch") && operation.children().any(reads_ids)
}
