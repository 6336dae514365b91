//! The functions of the CUDA and HIP runtimes and of the C and C++ libraries, as host code calls them.

/// What an allocation becomes, so that the optimiser knows its result to be new.
pub const ALLOCATE: &str = "__raddle_allocate";
/// What the setting of a graph's kernel node becomes. It takes what `cudaLaunchKernelExC` does.
pub const LAUNCH: &str = "__raddle_launch";
/// Gives the pitch of an allocation.
pub const PITCH: &str = "__raddle_runtime_Pitch";

/// What a use of a name that the file does not declare becomes.
pub const UNDECLARED: &str = "__raddle_undeclared";
/// The attribute of a function that asks the runtime about a kernel, and remembers the answer.
pub const INQUIRY: &str = "raddle-inquiry";
const STUB: &str = "__device_stub__";
const PREFIXES: &[&str] = &["__raddle_runtime_", "__cuda", "__hip", "cuda", "hip"];

/// How the runtime's own names start. Any other, such as `cudaInit` or `hipblasSgemm`, is the program's or a library's.
const FAMILIES: &str = "Array BindSurface BindTexture CreateChannel CreateSurface CreateTexture DestroySurface DestroyTexture \
    Device Driver Event Free Func GetChannel GetDevice GetError GetLastError GetSymbol Graph Host Ipc Malloc Mem Occupancy \
    PeekAtLastError Pitch Pointer Profiler Register Runtime SetDevice Stream Synchronize Thread UnbindTexture Unregister";

#[derive(Clone, Copy, PartialEq)]
pub enum RuntimeCall {
    /// `(address of the result, bytes, ...)`
    Allocate,
    /// `(address of the result, address of the pitch, bytes of a row, rows)`
    AllocatePitched,
    /// `(address of the result, host's pointer, ...)`: another name for the same memory.
    Map,
    /// `(grid, block, shared bytes, stream)`, which is what `<<<...>>>` calls before the kernel's stub.
    PushConfiguration,
    /// The stub takes those back, through four pointers.
    PopConfiguration,
    /// `(kernel, grid, block, arguments, shared bytes, stream)`
    Launch,
    /// `(configuration, kernel, arguments)`
    LaunchWithConfiguration,
    /// `(..., parameters)`: gives a node of a graph its kernel, sizes and arguments.
    SetKernelNode,
    /// It changes only what its arguments point to.
    Other,
}

impl RuntimeCall {
    /// Of a function with no body.
    pub fn of(symbol: &str) -> Option<Self> {
        if symbol == LAUNCH {
            return Some(Self::LaunchWithConfiguration);
        }
        let name = PREFIXES.iter().find_map(|prefix| symbol.strip_prefix(prefix))?;
        Some(match name.trim_end_matches("_ptsz").trim_end_matches("_spt") {
            "Malloc" | "MallocManaged" | "MallocAsync" | "MallocHost" | "HostAlloc" | "HostMalloc" => Self::Allocate,
            "MallocPitch" => Self::AllocatePitched,
            "HostGetDevicePointer" => Self::Map,
            "PushCallConfiguration" => Self::PushConfiguration,
            "PopCallConfiguration" => Self::PopConfiguration,
            "LaunchKernel" | "LaunchCooperativeKernel" => Self::Launch,
            "LaunchKernelExC" => Self::LaunchWithConfiguration,
            "GraphAddKernelNode" | "GraphKernelNodeSetParams" | "GraphExecKernelNodeSetParams" => Self::SetKernelNode,
            // These keep or call what they are given.
            _ if ["Launch", "Callback", "Node"].iter().any(|word| name.contains(word)) => return None,
            _ if !FAMILIES.split_whitespace().any(|family| name.starts_with(family)) => return None,
            _ => Self::Other,
        })
    }

    pub fn launches(self) -> bool {
        matches!(self, Self::Launch | Self::LaunchWithConfiguration)
    }
}

/// Whether it gives back the kernel of a graph's node, which may then be launched where nothing mentions it.
pub fn reveals_kernels(symbol: &str) -> bool {
    symbol.contains("GraphKernelNodeGetParams")
}

/// The symbol of the kernel that a host function stands for.
pub fn kernel_of_stub(symbol: &str) -> Option<String> {
    let (before, after) = symbol.split_once(STUB)?;
    // A mangled name follows its length, and that may follow a name which ends in digits.
    let digits = before.len() - before.trim_end_matches(|it: char| it.is_ascii_digit()).len();
    let name = crate::front::demangle(symbol);
    let name = name.split_once(STUB)?.1;
    let length = name.find(|it: char| !it.is_alphanumeric() && it != '_' && it != '$').unwrap_or(name.len());
    match digits {
        0 => before.is_empty().then(|| after.to_owned()),
        _ => Some(format!("{}{length}{after}", before.strip_suffix(&(length + STUB.len()).to_string())?)),
    }
}

/// Of a function or a variable that is not defined in the file. None of these keeps a pointer for other code to find.
pub fn is_of_cpp_library(symbol: &str) -> bool {
    ["_ZSt", "_ZNSt", "_ZNKSt", "_Zn", "_Zd", "__cxa_", "__dso_handle", "__gxx_", "llvm.", "pthread_mutex_"]
        .iter()
        .any(|prefix| symbol.starts_with(prefix))
}

/// Of the C library's functions, those that change nothing of the program's but what their arguments point to, unless it
/// calls one that [`shares_memory_with_library`].
pub fn keeps_to_its_arguments(symbol: &str) -> bool {
    const NAMES: &str = "atof atoi atol clock clock_gettime drand48 fclose feof fflush fgetc fgets fopen fprintf fputc fputs \
        fread fscanf fseek ftell fwrite gettimeofday perror printf putchar puts rand random rewind scanf snprintf sprintf \
        srand srand48 srandom sscanf strcasecmp strncasecmp strtod strtof strtol strtoll strtoul strtoull time";
    let name = ["__isoc99_", "__isoc23_"].iter().find_map(|prefix| symbol.strip_prefix(prefix)).unwrap_or(symbol);
    NAMES.split(' ').any(|it| it == name)
}

/// Whether it gives the program `errno`, or gives the C library memory to write to later.
pub fn shares_memory_with_library(symbol: &str) -> bool {
    const NAMES: &str =
        "__errno_location fmemopen fopencookie initstate open_memstream seed48 setbuf setbuffer setstate setvbuf";
    NAMES.split(' ').any(|it| it == symbol)
}
