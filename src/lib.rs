//! Tells GPU kernel authors what their threads can do to memory.
//!
//! raddle proves a kernel free of races, barrier divergence, out-of-bounds accesses and failed assertions, or
//! replays a launch that shows the fault. The library is the query language: a [`Session`] runs statements, and
//! gives an [`Outcome`] for each query and kernel.
//!
//! ```
//! use raddle::{Session, Verdict};
//!
//! let mut session = Session::new();
//! session.open("examples/models/shift.rad")?;
//! let outcomes = session.run("launch block = 64, grid = 1; check race")?;
//!
//! let race = &outcomes[0].checks()[0];
//! assert_eq!(race.verdict, Verdict::Refuted);
//! let [first, second] = &race.witnesses[0].events[..] else { panic!("a race has two accesses") };
//! assert_ne!(first.tid, second.tid);
//! assert_eq!(first.address(), second.address());
//!
//! let largest = &session.run("arg n = 1000; max a.index for a: load in data")?[0];
//! assert_eq!((largest.answer(), largest.value()), ("exact", Some(64)));
//! # Ok::<(), raddle::Error>(())
//! ```

mod advice;
mod analysis;
mod budget;
mod cli;
mod engine;
mod flow;
mod front;
mod host;
mod intrinsics;
mod ir;
mod launch;
mod model;
mod pipeline;
mod query;
mod question;
mod replay;
mod report;
mod session;
mod solve;
mod summary;
mod term;
mod text;

pub use budget::{Interrupt, Statistics};
#[doc(hidden)]
pub use cli::main;
pub use front::Compile;
pub use query::syntax::Source;
pub use report::{Format, Layout, Report, ReportOptions, Style};
pub use session::{
    Check, Error, Event, Exclusion, Input, LoadedKernel, Options, Outcome, Plan, Progress, Session, Setting, Skipped,
    Verdict, Witness, kernel_files, query_files, solver_version,
};
