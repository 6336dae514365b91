//! Bodies in LLVM IR for the runtime's functions that allocate or that describe a launch, so that the optimiser can
//! follow values through them.

use itertools::Itertools;

use crate::front::runtime::{ALLOCATE, LAUNCH, PITCH, RuntimeCall};

/// A function of which nothing is known, so that what it is given escapes.
const KEEP: &str = "__raddle_keep";
/// It may change any memory that other code can reach.
const WAIT: &str = "__raddle_runtime_Synchronize";
const GIVE_UP: &str = "__raddle_give_up";
/// A pitch lets each row start with the widest access that there is.
const ROW_ALIGNMENT: u8 = 16;
/// In bytes. Devices round a row up to at most 512.
const PADDING_LIMIT: u16 = 4096;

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

/// Of the functions that the bodies call.
pub fn declarations() -> String {
    format!(
        "declare noalias nonnull ptr @{ALLOCATE}(i64) nounwind memory(inaccessiblemem: readwrite)
         declare i64 @{PITCH}(i64) nounwind willreturn memory(none)
         declare i32 @{LAUNCH}(ptr, ptr, ptr) nounwind memory(read, inaccessiblemem: readwrite)
         declare void @{KEEP}(ptr) nounwind
         declare void @{WAIT}() nounwind
         declare void @{GIVE_UP}() noreturn nounwind\n"
    )
}

/// `declared` are the parameters as its declaration has them. The body names those that it uses.
pub fn definition(call: RuntimeCall, symbol: &str, declared: &str, may_wait: bool) -> Option<String> {
    let declared = declared.split(',').collect_vec();
    let first = |named: &[&'static str]| named.iter().chain(declared.iter().skip(named.len())).join(",");
    let (parameters, code) = match call {
        RuntimeCall::Allocate => (first(&["ptr %to", "i64 %bytes"]), allocation()),
        RuntimeCall::AllocatePitched => {
            (first(&["ptr %to", "ptr %to_pitch", "i64 %row", "i64 %rows"]), choice_of_pitch() + &allocation())
        }
        RuntimeCall::Map => (first(&["ptr %to", "ptr %memory"]), "store ptr %memory, ptr %to".to_owned()),
        RuntimeCall::SetKernelNode => {
            let layout = if symbol.starts_with("hip") { HIP_NODE } else { CUDA_NODE };
            (declared.join(",") + " %node", launch_of_node(layout))
        }
        _ => return None,
    };
    let is_allocation = matches!(call, RuntimeCall::Allocate | RuntimeCall::AllocatePitched);
    let wait = if may_wait && is_allocation { format!("call void @{WAIT}()") } else { String::new() };
    Some(format!("define internal i32 @{symbol}({parameters}) alwaysinline nounwind {{\n{wait}\n{code}\nret i32 0\n}}"))
}

fn allocation() -> String {
    format!("%memory = call ptr @{ALLOCATE}(i64 %bytes)\nstore ptr %memory, ptr %to")
}

pub fn assumption_about_pitches() -> String {
    format!(
        "a pitch is a multiple of {ROW_ALIGNMENT}, adds under {PADDING_LIMIT} bytes, and is the same for equal rows"
    )
}

/// Any aligned pitch that holds a row with little to spare. Rows of one length get one pitch.
fn choice_of_pitch() -> String {
    format!(
        "%pitch = call i64 @{PITCH}(i64 %row)
         %spare = srem i64 %pitch, {ROW_ALIGNMENT}
         %is_aligned = icmp eq i64 %spare, 0
         %is_size = icmp sge i64 %row, 0
         %holds_row = icmp sge i64 %pitch, %row
         %padding = sub nsw i64 %pitch, %row
         %is_close = icmp slt i64 %padding, {PADDING_LIMIT}
         %is_enough = and i1 %is_size, %holds_row
         %fits = and i1 %is_enough, %is_close
         %suits = and i1 %is_aligned, %fits
         br i1 %suits, label %allocate, label %refuse
       refuse:
         call void @{GIVE_UP}()
         unreachable
       allocate:
         store i64 %pitch, ptr %to_pitch
         %bytes = mul nsw i64 %pitch, %rows\n"
    )
}

/// It launches what the node would, since the runtime copies the arguments at once. Arguments that come packed in
/// `extra` are not followed, so there the kernel escapes.
fn launch_of_node(NodeLayout { kernel, grid, block, shared_bytes, arguments }: NodeLayout) -> String {
    let load = |name: &str, ty: &str, offset: u8| {
        format!("%{name}.at = getelementptr i8, ptr %node, i64 {offset}\n%{name} = load {ty}, ptr %{name}.at\n")
    };
    let sizes = [grid, block].into_iter().flat_map(|first| [first, first + 4, first + 8]).enumerate();
    let copies = sizes.map(|(word, offset)| {
        let place = format!("%word{word} = getelementptr i32, ptr %how, i64 {word}\n");
        load(&format!("size{word}"), "i32", offset) + &place + &format!("store i32 %size{word}, ptr %word{word}\n")
    });
    let fields = [("kernel", "ptr", kernel), ("bytes", "i32", shared_bytes), ("arguments", "ptr", arguments)];
    let reads: String = copies.chain(fields.map(|(name, ty, offset)| load(name, ty, offset))).collect();
    format!(
        "%how = alloca [4 x i64]
         {reads}
         %wide = zext i32 %bytes to i64
         %last = getelementptr i64, ptr %how, i64 3
         store i64 %wide, ptr %last
         %is_packed = icmp eq ptr %arguments, null
         br i1 %is_packed, label %packed, label %listed
       packed:
         call void @{KEEP}(ptr %kernel)
         ret i32 0
       listed:
         call i32 @{LAUNCH}(ptr %how, ptr %kernel, ptr %arguments)"
    )
}
