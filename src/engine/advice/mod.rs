//! The answers that are more than a verdict: the accesses as formulas, extremes, sizes, and a condition for safety.
//!
//! Each file adds one method to [`super::Engine`]. Whatever it claims, an ordinary question has proved.

mod describe;
mod extremum;
mod precondition;
mod sizes;
