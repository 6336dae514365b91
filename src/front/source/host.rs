//! Compiles the host's half of a CUDA or HIP file, and has LLVM reason about its memory.
//!
//! raddle keeps no account of the host's memory. So the optimiser forwards what it can from stores to loads, after it
//! has been told what the runtime's functions touch, and each load that is left counts as an input.

use std::ffi::OsStr;

use rustc_hash::FxHashSet;

use super::program::{CLANG, Failure, major_version};
use super::{Compiled, Job, Language, device, headers};
use crate::front::demangle;
use crate::front::runtime::{ALLOCATE, INQUIRY, LAUNCH, RuntimeCall, kernel_of_stub};
use crate::text::decode;

const OPTIMISE: &[&str] = &[
    "-x",
    "ir",
    "-O2",
    "-fno-discard-value-names",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-S",
    "-emit-llvm",
    "-w",
    "-o",
    "-",
];
/// These passes turn tests and quotients into tricks on bits. Older releases cannot leave them out.
const KEEP_ARITHMETIC: &[&str] =
    &["-mllvm", "-opt-disable=instcombine,aggressive-instcombine,correlated-propagation,reassociate,indvars"];
/// The calls that give memory which the host and a kernel both reach.
const SHARED_ALLOCATIONS: &[&str] = &["Managed", "MallocHost", "HostAlloc", "HostMalloc", "HostRegister"];

/// A function of which nothing is known, so that what it is given escapes.
const KEEP: &str = "__raddle_keep";

/// Where the parameters of a graph's kernel node keep each field, in bytes.
struct NodeLayout {
    kernel: u8,
    grid: u8,
    block: u8,
    shared_bytes: u8,
    arguments: u8,
}

const CUDA_NODE: NodeLayout = NodeLayout { kernel: 0, grid: 8, block: 20, shared_bytes: 32, arguments: 40 };
const HIP_NODE: NodeLayout = NodeLayout { kernel: 24, grid: 32, block: 0, shared_bytes: 56, arguments: 48 };

pub fn compile(job: &Job<'_>, language: Language) -> Result<Compiled, Failure> {
    let compiled = device::compile(job, language)?;
    let path = job.scratch.join("host.ll");
    headers::write(&path, annotate(&decode(&compiled.ir), &job.options.entries))?;
    let clang = CLANG.find(job.options)?;
    let plainly = if major_version(&clang.0) >= Some(22) { KEEP_ARITHMETIC } else { &[] };
    let arguments = OPTIMISE.iter().chain(plainly).map(OsStr::new).chain([path.as_os_str()]);
    Ok(Compiled { ir: clang.run(arguments, job)?, ..compiled })
}

/// Clang prints each function's header on one line.
fn annotate(ir: &str, entries: &[String]) -> String {
    let headers = || ir.lines().filter_map(FunctionHeader::of);
    let has_main = headers().any(|it| it.is_definition && it.symbol == "main");
    let managed =
        ir.lines().filter_map(device_variable).filter(|symbol| is_accessed(ir, symbol)).collect::<FxHashSet<_>>();
    let shares_memory =
        !managed.is_empty() || headers().any(|it| SHARED_ALLOCATIONS.iter().any(|name| it.symbol.contains(name)));
    let callers = callers_of_pointers(ir);
    let inquiries = inquiries(ir);
    let rewrite = |line: &str| match FunctionHeader::of(line) {
        Some(header) if !header.is_definition => header.declaration(shares_memory),
        Some(header) if kernel_of_stub(header.symbol).is_some() => Some(header.with_attributes("noinline")),
        Some(header) if entries.iter().any(|entry| *entry == header.symbol || *entry == demangle(header.symbol)) => {
            Some(line.replacen("define internal ", "define ", 1).replacen(
                "define linkonce_odr ",
                "define weak_odr ",
                1,
            ))
        }
        Some(header) if inquiries.contains(header.symbol) => {
            let apart = header.with_attributes(&format!("noinline \"{INQUIRY}\""));
            Some(apart.replacen("define internal ", "define linkonce_odr ", 1))
        }
        Some(header) if callers.contains(header.symbol) && !header.is_never_inlined(ir) => {
            Some(header.with_attributes("alwaysinline"))
        }
        // Nothing else calls these, so the constants of their callers reach them.
        Some(header) if has_main && header.symbol != "main" => {
            line.strip_prefix("define dso_local ").map(|rest| format!("define internal {rest}"))
        }
        // A `switch` that chooses a kernel would become a table, in which its address seems to be published.
        None if line.starts_with("attributes #") && line.contains("\"target-cpu\"") => {
            Some(line.replacen('{', "{ \"no-jump-tables\"=\"true\"", 1))
        }
        None if device_variable(line).is_some_and(|symbol| managed.contains(symbol)) => {
            Some(line.replacen(" = internal global ", " = weak global ", 1))
        }
        _ => None,
    };
    let lines = ir.lines().map(|line| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n");
    let declarations = [
        format!("declare noalias nonnull ptr @{ALLOCATE}(i64) nounwind memory(inaccessiblemem: readwrite)\n"),
        format!("declare i32 @{LAUNCH}(ptr, ptr, ptr) nounwind memory(read, inaccessiblemem: readwrite)\n"),
        format!("declare void @{KEEP}(ptr) nounwind\n"),
    ];
    lines.chain(declarations).collect()
}

/// The host's stand-in for a variable on the device, to which clang gives no value.
fn device_variable(line: &str) -> Option<&str> {
    let (symbol, rest) = line.split_once(" = internal global ")?;
    rest.contains(" undef,").then_some(symbol)
}

/// The host reads and writes only those of the device's variables that are managed.
fn is_accessed(ir: &str, symbol: &str) -> bool {
    let operand = format!("ptr {symbol},");
    ir.lines().any(|line| line.contains(&operand) && !line.contains(" call ") && !line.contains(" invoke "))
}

/// The functions that are given the address of another, as a benchmark's harness is. Once they are inlined that other
/// is called directly, and need not count as an entry point.
fn callers_of_pointers(ir: &str) -> FxHashSet<&str> {
    let defined: FxHashSet<_> =
        ir.lines().filter_map(FunctionHeader::of).filter(|it| it.is_definition).map(|it| it.symbol).collect();
    let calls = ir.lines().filter(|line| line.contains(" call ") || line.contains(" invoke "));
    let callers = calls.filter_map(|line| {
        let mut symbols = line.split('@').skip(1).filter_map(|rest| rest.split(['(', ')', ',']).next());
        symbols.next().filter(|_| symbols.any(|argument| defined.contains(argument)))
    });
    callers.collect()
}

/// The functions that seem to cache what the runtime says of a kernel. Once inlined, they would seem to store its address.
fn inquiries(ir: &str) -> FxHashSet<&str> {
    let bodies = ir.split("\n}\n").filter_map(|text| text.rfind("\ndefine ").map(|start| &text[start + 1..]));
    let asks = |body: &&str| {
        let has = |words: &[&str]| words.iter().any(|word| body.contains(word));
        has(&["@_ZZ"]) && has(&["FuncGetAttributes", "FuncSetAttribute"]) && !has(&["CallConfiguration", "Launch"])
    };
    let headers = bodies.filter(asks).filter_map(|body| FunctionHeader::of(body.lines().next()?));
    headers.filter(|it| it.line[..it.end].matches("ptr ").count() == 1).map(|it| it.symbol).collect()
}

struct FunctionHeader<'a> {
    line: &'a str,
    is_definition: bool,
    symbol: &'a str,
    /// Of the bracket that closes the parameters.
    end: usize,
}

impl<'a> FunctionHeader<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let is_definition = line.starts_with("define ");
        let start = line.find('@').filter(|_| is_definition || line.starts_with("declare "))?;
        let open = start + line[start..].find('(')?;
        let mut depth = 0;
        let length = line[open..].find(|it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            depth == 0
        })?;
        Some(Self { line, is_definition, symbol: &line[start + 1..open], end: open + length })
    }

    fn is_never_inlined(&self, ir: &str) -> bool {
        let group = self.line[self.end..].split(' ').find(|word| word.starts_with('#')).unwrap_or_default();
        let definition = format!("attributes {group} ");
        ir.lines().any(|line| line.starts_with(&definition) && line.contains(" noinline"))
    }

    fn with_attributes(&self, attributes: &str) -> String {
        let rest = &self.line[self.end + 1..];
        let rest_after_address = rest.trim_start_matches(" unnamed_addr");
        format!("{} {attributes}{rest_after_address}", &self.line[..self.line.len() - rest_after_address.len()])
    }

    /// A kernel's writes reach the host when it waits for them, so a wait may change any memory that the two share.
    fn declaration(&self, shares_memory: bool) -> Option<String> {
        let waits = ["Synchronize", "Query", "Memcpy"].iter().any(|word| self.symbol.contains(word));
        let memory = match RuntimeCall::of(self.symbol)? {
            RuntimeCall::Allocate => {
                return Some(self.definition("i64 %bytes", &format!("%memory = call ptr @{ALLOCATE}(i64 %bytes)")));
            }
            RuntimeCall::Map => return Some(self.definition("ptr %memory", "")),
            RuntimeCall::SetKernelNode => return Some(self.launch_of_node()),
            RuntimeCall::Launch | RuntimeCall::LaunchWithConfiguration => "read",
            RuntimeCall::Other if waits && shares_memory => return None,
            RuntimeCall::PushConfiguration | RuntimeCall::PopConfiguration | RuntimeCall::Other => "argmem: readwrite",
        };
        Some(self.with_attributes(&format!("nounwind memory({memory}, inaccessiblemem: readwrite)")))
    }

    /// A body that launches what the node would, since the runtime copies the arguments at once. Arguments that come
    /// packed in `extra` are not followed, so there the kernel escapes.
    fn launch_of_node(&self) -> String {
        let NodeLayout { kernel, grid, block, shared_bytes, arguments } =
            if self.symbol.starts_with("hip") { HIP_NODE } else { CUDA_NODE };
        let load = |name: &str, ty: &str, offset: u8| {
            format!("%{name}.at = getelementptr i8, ptr %node, i64 {offset}\n%{name} = load {ty}, ptr %{name}.at\n")
        };
        let sizes = [grid, block].into_iter().flat_map(|first| [first, first + 4, first + 8]).enumerate();
        let copies = sizes.map(|(word, offset)| {
            let place = format!("%word{word} = getelementptr i32, ptr %how, i64 {word}\n");
            load(&format!("size{word}"), "i32", offset) + &place + &format!("store i32 %size{word}, ptr %word{word}\n")
        });
        let fields = [("kernel", "ptr", kernel), ("bytes", "i32", shared_bytes), ("arguments", "ptr", arguments)];
        let code: String = copies.chain(fields.map(|(name, ty, offset)| load(name, ty, offset))).collect();
        let parameters = self.line[..self.end].split_once(self.symbol).map_or("", |(_, rest)| rest);
        format!(
            "define internal i32 @{}{parameters} %node) alwaysinline nounwind {{
               %how = alloca [4 x i64]
               {code}
               %wide = zext i32 %bytes to i64
               %last = getelementptr i64, ptr %how, i64 3
               store i64 %wide, ptr %last
               %is_packed = icmp eq ptr %arguments, null
               br i1 %is_packed, label %packed, label %listed
             packed:
               call void @{KEEP}(ptr %kernel)
               ret i32 0
             listed:
               %status = call i32 @{LAUNCH}(ptr %how, ptr %kernel, ptr %arguments)
               ret i32 %status
             }}",
            self.symbol
        )
    }

    /// A body for a function that stores a pointer through its first parameter. `code` makes it of the second.
    fn definition(&self, second: &str, code: &str) -> String {
        let parameters = self.line[..self.end].split_once(self.symbol).map_or("", |(_, rest)| rest);
        let rest = parameters.split(',').skip(2).map(|parameter| format!(",{parameter}")).collect::<String>();
        let header = format!("define internal i32 @{}(ptr %to, {second}{rest}) alwaysinline nounwind", self.symbol);
        format!("{header} {{\n{code}\nstore ptr %memory, ptr %to\nret i32 0\n}}")
    }
}
