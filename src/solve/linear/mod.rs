//! Linear arithmetic over the integers, with each monomial taken as a variable of its own.

pub mod omega;
pub mod simplex;
