//! The commands and their flags, as `clap` reads them. The comments here are `--help`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, Subcommand};

use crate::Exclusion;
use crate::report::{Format, escape};

const OVERVIEW: &str = "\
Examples:
  raddle check reduce.cu --block 256       prove the standard properties, or replay a fault
  raddle accesses reduce.ptx               list each load and store with its address
  raddle run queries/ --format sarif       run query files in CI
  raddle repl reduce.cu                    ask your own questions

Exit status: 0 all proved, 1 something refuted, 2 bad input or usage, 3 something unknown.";

const CHECK_EXAMPLES: &str = "\
Examples:
  raddle check reduce.cu --block 256 --assume 'n >= 0' --size 'out=4*grid.x'
  raddle check tiled.cl -DTILE=16 --block 16,16 --only race,divergence
  raddle check build/compile_commands.json --shard 1/4 --format junit";

/// Proves GPU kernels free of races, barrier divergence, out-of-bounds accesses and failed assertions,
/// or replays a counterexample
#[derive(Parser)]
#[command(name = "raddle", after_help = OVERVIEW, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the versions of raddle and its solver
    #[arg(short = 'V', long)]
    pub version: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check each kernel for races, divergence, bounds and assertions
    #[command(after_help = CHECK_EXAMPLES)]
    Check {
        /// Source, IR or model files, directories of them, or a compile_commands.json; - is standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// List each load and store, with its address and its guard
    Accesses {
        /// A source, IR or model file
        file: PathBuf,
        #[command(flatten)]
        json: TextOrJson,
        #[command(flatten)]
        common: Common,
    },
    /// Print the model of each kernel, which `check` reads back
    Lower {
        /// A source, IR or model file
        file: PathBuf,
        #[command(flatten)]
        common: Common,
    },
    /// Run query files; the flags apply to each file that they open
    #[command(
        after_help = "Example:\n  echo 'open \"k.cu\"; can two threads store to the same address?' | raddle run -"
    )]
    Run {
        /// Query files or directories of them; - is standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Ask questions one at a time (the default)
    Repl {
        /// A file of kernels to open first
        file: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Draw which thread touches which element of a buffer, phase by phase
    #[command(after_help = "Example:\n  raddle draw transpose.cu tile --block 32,8 --by-bank --svg banks.svg")]
    Draw {
        /// A source, IR or model file
        file: PathBuf,
        #[command(flatten)]
        draw: Draw,
        #[command(flatten)]
        common: Common,
    },
    /// Write a query file to start from, with the preconditions that raddle finds
    Init {
        /// A source, IR or model file
        file: PathBuf,
        /// The file to make, or - for standard output [default: the input's name with .rad, here]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// List the intrinsics and builtins that raddle understands
    Supported,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Common {
    #[command(flatten)]
    pub subjects: Subjects,
    #[command(flatten)]
    pub effort: EffortFlags,
}

/// Which kernels, how they are compiled, and what is assumed of them.
#[derive(Args)]
#[command(next_help_heading = "Kernels and launches", about = None, long_about = None)]
pub struct Subjects {
    /// The kernels with this name, where * matches anything [default: all]
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Check each kernel for just the launches that its file's host code makes
    #[arg(long)]
    pub from_host: bool,
    /// With --from-host, start at this function of the host [default: main, or else all that others can call]
    #[arg(long, value_name = "FUNCTION", requires = "from_host")]
    pub entry: Vec<String>,
    /// Threads in a block [default: what the IR declares, or else every size]
    #[arg(long, value_name = "X[,Y[,Z]]", visible_aliases = ["blockDim", "local_size"])]
    pub block: Option<String>,
    /// The most threads that a block may have [default: 1024]
    #[arg(long, value_name = "N")]
    pub max_block: Option<String>,
    /// Blocks in the launch [default: every size]
    #[arg(long, value_name = "X[,Y[,Z]]", visible_aliases = ["gridDim", "num_groups"])]
    pub grid: Option<String>,
    /// Threads in the launch, in place of --grid
    #[arg(long, value_name = "X[,Y[,Z]]", visible_alias = "global_size", requires = "block", conflicts_with = "grid")]
    pub global_size: Option<String>,
    /// Blocks in a cluster [default: what the IR declares, or else every size]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub cluster: Option<String>,
    /// Threads in a warp or subgroup [default: the target's]
    #[arg(long, value_name = "N")]
    pub warp: Option<String>,
    /// A scalar parameter, by its name or as argN [default: every value]
    #[arg(long, value_name = "NAME=VALUE")]
    pub arg: Vec<String>,
    /// A condition over the parameters, block.x/y/z, grid.x/y/z and memory, such as 'distinct(place, n)'
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub assume: Vec<String>,
    /// A buffer's size, as an expression; `bounds` leaves out buffers that have none
    #[arg(long, value_name = "NAME=BYTES")]
    pub size: Vec<String>,
    /// What a buffer holds when the launch begins: a .npy file, or raw bytes
    #[arg(long, value_name = "NAME=FILE")]
    pub contents: Vec<String>,
    /// A pointer parameter is another, or so many bytes on from it
    #[arg(long, value_name = "NAME=OTHER[+BYTES]")]
    pub alias: Vec<String>,
    /// The bytes of shared memory that one copy through a tensor map moves
    #[arg(long, value_name = "NAME=BYTES")]
    pub tensor_map: Vec<String>,
    /// Two writes of one value to one place are no race
    #[arg(long)]
    pub allow_same_value: bool,
    /// Pointer parameters may overlap
    #[arg(long)]
    pub may_alias: bool,
    /// A block's barriers do not wait for threads that have ended, as on NVIDIA's devices
    #[arg(long)]
    pub allow_exits: bool,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Source files")]
    pub defines: Vec<String>,
    /// Look for headers here
    #[arg(short = 'I', value_name = "DIR", help_heading = "Source files")]
    pub includes: Vec<PathBuf>,
    /// The compiler to run for the languages that it knows [default: the newest on the path]
    #[arg(long, value_name = "PROGRAM", help_heading = "Source files")]
    pub compiler: Option<PathBuf>,
    /// Compile again, and neither read nor write the cache of compiled files
    #[arg(long, help_heading = "Source files")]
    pub no_cache: bool,
    /// Further arguments for the compiler
    #[arg(last = true, value_name = "COMPILER ARGUMENTS", help_heading = "Source files")]
    pub compiler_arguments: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Effort", about = None, long_about = None)]
pub struct EffortFlags {
    /// Check overflow, alignment, lanes, uninit and deadlock too
    #[arg(long, conflicts_with = "only")]
    pub all: bool,
    /// Check only these: race, divergence, bounds, assert, overflow, alignment, lanes, uninit, deadlock
    #[arg(long, value_name = "PROPERTIES", value_delimiter = ',')]
    pub only: Vec<String>,
    /// The time for each kernel or query; 0 is no limit
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// How many threads work at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The most faults to report for one property of a kernel
    #[arg(long, value_name = "N", default_value = "4")]
    pub max_faults: NonZeroUsize,
    /// Do not look for a condition under which a faulty kernel is safe
    #[arg(long)]
    pub no_safe_if: bool,
    /// Print where the time went, and which steps and rules decided, to standard error
    #[arg(long)]
    pub profile: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Reports", about = None, long_about = None)]
pub struct Reporting {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// An unknown verdict does not fail the run
    #[arg(long)]
    pub allow_unknown: bool,
    /// A warning, or a buffer that `bounds` cannot check, fails the run with status 3
    #[arg(long)]
    pub strict: bool,
    /// List the files and kernels that cannot be read or set up, and check the rest
    #[arg(long)]
    pub keep_going: bool,
    /// Leave out the files that match this pattern, or that lie in a directory which does
    #[arg(long, value_name = "GLOB", value_parser = Exclusion::parse)]
    pub exclude: Vec<Exclusion>,
    /// Take every Nth kernel, starting from the Ith
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Write the models, and the obligations behind each proof as SMT-LIB, to this directory
    #[arg(long, value_name = "DIR")]
    pub proof: Option<PathBuf>,
}

#[derive(Args)]
pub struct TextOrJson {
    /// What to print
    #[arg(long, default_value = "text", value_parser = text_or_json())]
    format: Format,
}

#[derive(Args)]
#[group(skip)]
pub struct Draw {
    /// The buffer, by its name or as argN
    pub buffer: String,
    /// Show the banks of shared memory in place of elements
    #[arg(long)]
    pub by_bank: bool,
    /// The block to draw [default: 0]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub of_block: Option<String>,
    /// Write the picture to this file
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
}

impl Cli {
    /// Exits if the arguments are wrong, or ask for help.
    pub fn of_process() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
                && Path::new(word).exists()
            {
                let tip = format!("to check that file, run `raddle check {}`", escape::line(&escape::shell(word)));
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }
}

impl Command {
    /// What `raddle` alone does.
    pub fn bare() -> Self {
        Cli::parse_from(["raddle", "repl"]).command.expect("`repl` is a command")
    }

    pub fn effort(&self) -> Option<&EffortFlags> {
        match self {
            Self::Check { common, .. }
            | Self::Accesses { common, .. }
            | Self::Lower { common, .. }
            | Self::Run { common, .. }
            | Self::Repl { common, .. }
            | Self::Draw { common, .. }
            | Self::Init { common, .. } => Some(&common.effort),
            Self::Supported | Self::Completions { .. } => None,
        }
    }
}

impl From<TextOrJson> for Reporting {
    fn from(TextOrJson { format }: TextOrJson) -> Self {
        Self { format, ..Self::default() }
    }
}

fn text_or_json() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["text", "json"]).map(|name| if name == "json" { Format::Json } else { Format::Text })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number of seconds")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(shard, shards)| shard.parse().ok().zip(shards.parse().ok()));
    numbers.filter(|(shard, shards)| (1..=*shards).contains(shard)).ok_or("give I/N, with I from 1 to N")
}
