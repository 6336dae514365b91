//! Text on its way in and out: files, errors that point into them, and the wording that messages share.
//!
//! Every parser and every report uses it, and it knows none of them.

mod error;
mod file;
pub mod parse;
pub mod phrase;
mod replace;

pub use error::{Fault, ReadError};
pub use file::{decode, read_file, read_start};
pub use replace::{protect, replace_file};
