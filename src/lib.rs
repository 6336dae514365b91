//! Tells GPU kernel authors what their threads can do to memory.

mod cli;
mod engine;
mod flow;
mod front;
mod ir;
mod model;
mod query;
mod replay;
mod report;
mod solve;
mod summary;
mod target;
mod term;

pub use cli::main;
