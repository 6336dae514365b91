//! Compiles the host's half of a CUDA or HIP file, and has LLVM reason about its memory.
//!
//! raddle keeps no account of the host's memory. So the optimiser forwards what it can from stores to loads, after it
//! has been told what the runtime's functions touch, and each load that is left counts as an input.

use std::ffi::OsStr;

use rustc_hash::FxHashSet;

use super::program::{CLANG, Failure, major_version};
use super::{Compiled, Job, Language, device, headers, runtime_bodies};
use crate::front::demangle;
use crate::front::runtime::{INQUIRY, RuntimeCall, keeps_to_its_arguments, kernel_of_stub, shares_memory_with_library};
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
/// The calls after which a kernel or a callback can change the host's memory, unseen until the host waits for it.
const SHARING: &[&str] = &[
    "Managed",
    "MallocHost",
    "AllocHost",
    "HostGetDevicePointer",
    "HostAlloc",
    "HostMalloc",
    "HostRegister",
    "HostFunc",
    "HostNode",
    "Callback",
];
/// The calls that never wait for the device. Many others do as a side effect, even those that allocate.
const NEVER_WAITS: &[&str] =
    &["Attribute", "CallConfiguration", "Error", "EventRecord", "GetDevice", "Occupancy", "RegisterF", "RegisterVar"];
/// raddle's headers mark managed variables so, since one that is `extern` has no other sign.
const MANAGED_SECTION: &str = "section \"raddle_managed\"";
const KEEPS_TO_ARGUMENTS: &str = "libc changes only what it is given";

pub fn compile(job: &Job<'_>, language: Language) -> Result<Compiled, Failure> {
    let mut compiled = device::compile(job, language)?;
    let path = job.scratch.join("host.ll");
    let ir = decode(&compiled.ir);
    headers::write(&path, annotate(&ir, &job.options.entries))?;
    compiled.provenance.assumptions.extend(assumptions(&ir));
    let clang = CLANG.find(job.options)?;
    let plainly = if major_version(&clang.0) >= Some(22) { KEEP_ARITHMETIC } else { &[] };
    let arguments = OPTIMISE.iter().chain(plainly).map(OsStr::new).chain([path.as_os_str()]);
    Ok(Compiled { ir: clang.run(arguments, job)?, ..compiled })
}

/// What [`annotate`] tells the optimiser that no specification promises.
fn assumptions(ir: &str) -> Vec<String> {
    let declared = || ir.lines().filter_map(FunctionHeader::of).filter(|it| !it.is_definition).map(|it| it.symbol);
    let uses_libc = declared().any(keeps_to_its_arguments) && !declared().any(shares_memory_with_library);
    let has_pitches = declared().any(|symbol| RuntimeCall::of(symbol) == Some(RuntimeCall::AllocatePitched));
    let libc = uses_libc.then(|| KEEPS_TO_ARGUMENTS.to_owned());
    libc.into_iter().chain(has_pitches.then(runtime_bodies::assumption_about_pitches)).collect()
}

/// Clang prints each function's header on one line.
fn annotate(ir: &str, entries: &[String]) -> String {
    let headers = || ir.lines().filter_map(FunctionHeader::of);
    let has_main = headers().any(|it| it.is_definition && it.symbol == "main");
    let managed =
        ir.lines().filter_map(device_variable).filter(|symbol| is_accessed(ir, symbol)).collect::<FxHashSet<_>>();
    let shares_memory = !managed.is_empty()
        || ir.contains(MANAGED_SECTION)
        || headers().any(|it| SHARING.iter().any(|name| it.symbol.contains(name)));
    let shares_with_library = headers().any(|it| shares_memory_with_library(it.symbol));
    let callers = callers_of_pointers(ir);
    let inquiries = inquiries(ir);
    let rewrite = |line: &str| match FunctionHeader::of(line) {
        Some(header) if !header.is_definition && !shares_with_library && keeps_to_its_arguments(header.symbol) => {
            Some(header.with_attributes("memory(argmem: readwrite, inaccessiblemem: readwrite)"))
        }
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
        None => with_source_only_read(line),
        Some(_) => None,
    };
    let lines = ir.lines().map(|line| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n");
    lines.chain([runtime_bodies::declarations()]).collect()
}

/// A copy to the device would otherwise seem to change any variable that its source may point to.
fn with_source_only_read(line: &str) -> Option<String> {
    let (callee, arguments) = line.split_once('@')?.1.split_once('(')?;
    let is_copy = ["Memcpy", "MemcpyAsync", "MemcpyToSymbol"].iter().any(|name| callee.ends_with(name));
    let (target, _) = arguments.split_once(", ptr ").filter(|_| is_copy && RuntimeCall::of(callee).is_some())?;
    let before = format!("@{callee}({target}, ptr ");
    (!target.contains(['(', ','])).then(|| line.replacen(&before, &format!("{before}readonly "), 1))
}

/// The host's stand-in for a variable on the device, to which clang gives no value.
fn device_variable(line: &str) -> Option<&str> {
    let (symbol, rest) = line.split_once(" = internal global ")?;
    rest.contains(" undef,").then_some(symbol)
}

/// The host reads and writes only those of the device's variables that are managed.
fn is_accessed(ir: &str, symbol: &str) -> bool {
    let operands = [format!(" {symbol},"), format!(" {symbol})")];
    let only_names = |line: &str| {
        (line.contains(" call ") || line.contains(" invoke "))
            && ["Symbol", "RegisterVar", "Surface", "Texture"].iter().any(|word| line.contains(word))
    };
    ir.lines().any(|line| operands.iter().any(|it| line.contains(it)) && !only_names(line))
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
        let may_wait = shares_memory && !NEVER_WAITS.iter().any(|word| self.symbol.contains(word));
        let call = RuntimeCall::of(self.symbol)?;
        let memory = match call {
            RuntimeCall::Allocate | RuntimeCall::AllocatePitched | RuntimeCall::Map | RuntimeCall::SetKernelNode => {
                let (_, parameters) = self.line[..self.end].split_once('(')?;
                return runtime_bodies::definition(call, self.symbol, parameters, may_wait);
            }
            RuntimeCall::Launch | RuntimeCall::LaunchWithConfiguration => "read",
            RuntimeCall::Other if may_wait => return None,
            RuntimeCall::PushConfiguration | RuntimeCall::PopConfiguration | RuntimeCall::Other => "argmem: readwrite",
        };
        Some(self.with_attributes(&format!("nounwind memory({memory}, inaccessiblemem: readwrite)")))
    }
}
