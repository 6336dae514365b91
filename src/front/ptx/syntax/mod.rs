//! PTX as it is written: modules, declarations, statements and operands. Nothing here gives them a meaning.

mod body;
mod cursor;
mod declaration;
mod module;
mod operand;
mod scalar;

pub use body::{Body, Instruction, Position, Statement};
pub use declaration::{Declaration, Storage};
pub use module::{Function, Module, find_module};
pub use operand::Operand;
pub use scalar::{Kind, Scalar};
