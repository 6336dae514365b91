//! A guard, simplified by what it says of itself, and ready to simplify the terms that it guards.

use super::Knowledge;
use crate::term::{Fuel, Term, TermMap};

const ROUNDS: u32 = 3;
const FUEL: u64 = 100_000;

pub struct Context {
    /// Given the premises, it says what the original guard says.
    pub guard: Term,
    pub knowledge: Knowledge,
    pub done: TermMap<Term>,
}

impl Context {
    /// `None` if the guard cannot hold.
    pub fn new(premises: &Term, guard: &Term) -> Option<Self> {
        let (mut guard, mut rounds) = (guard.clone(), 0..ROUNDS);
        loop {
            let (knowledge, mut done) =
                (Knowledge::on_fuel(premises.and(&guard).conjuncts(), Fuel::new(FUEL))?, TermMap::default());
            let simpler = knowledge.restate(guard.conjuncts(), premises, &mut done)?;
            if simpler == guard || rounds.next().is_none() {
                return Some(Self { guard, knowledge: knowledge.refuelled(), done });
            }
            guard = simpler;
        }
    }
}
