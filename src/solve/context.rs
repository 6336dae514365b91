//! A guard, simplified by what it says of itself, and ready to simplify the terms that it guards.

use super::Knowledge;
use crate::term::{Term, TermMap};

const ROUNDS: u32 = 3;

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
            let (knowledge, mut done) = (Knowledge::new(premises.and(&guard).conjuncts())?, TermMap::default());
            let simpler = knowledge.restate(guard.conjuncts(), premises, &mut done)?;
            if simpler == guard || rounds.next().is_none() {
                return Some(Self { guard, knowledge, done });
            }
            guard = simpler;
        }
    }
}
