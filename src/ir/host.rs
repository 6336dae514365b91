//! How the model of a host function says what it launches.
//!
//! It is a model like any other, of one thread. Its inputs are `any` values, each with its name as its origin, and its
//! pointers are numbers. What matters about it is stored, in 64-bit words, to buffers that no source could name.

/// The words of a launch, in order: the grid, the block, the bytes of dynamic shared memory, and then each parameter.
pub struct LaunchWords;

impl LaunchWords {
    pub const GRID: usize = 0;
    pub const BLOCK: usize = 3;
    pub const SHARED_BYTES: usize = 6;
    pub const PARAMETERS: usize = 7;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostLog<'a> {
    /// Of the kernel with this name.
    Launches(&'a str),
    /// One store of an address and a size for each.
    Allocations,
    /// The pointers that are given to functions with no body, which may write anything through them.
    Outputs,
    /// Those that are given to functions which have a body but are not followed.
    Unfollowed,
    /// Those that are given to names which the file does not declare.
    Undeclared,
}

impl HostLog<'_> {
    pub fn is_name(name: &str) -> bool {
        [HostLog::Launches(""), HostLog::Allocations, HostLog::Outputs, HostLog::Unfollowed, HostLog::Undeclared]
            .into_iter()
            .any(|log| name.starts_with(&log.buffer_name()))
    }

    pub fn buffer_name(self) -> String {
        match self {
            Self::Launches(symbol) => format!("launches of {symbol}"),
            Self::Allocations => "the allocations".to_owned(),
            Self::Outputs => "the outputs".to_owned(),
            Self::Undeclared => "the undeclared".to_owned(),
            Self::Unfollowed => "the unfollowed".to_owned(),
        }
    }
}
