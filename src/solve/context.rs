//! A guard, simplified by what it says of itself, and ready to simplify the terms that it guards.

use super::Knowledge;
use crate::term::{Term, TermMap};

pub struct Context {
    /// Given the premises, it says what the original guard says.
    pub guard: Term,
    pub knowledge: Knowledge,
    pub done: TermMap<Term>,
}

impl Context {
    /// `None` if the guard cannot hold.
    pub fn new(premises: &Term, guard: &Term) -> Option<Self> {
        let mut guard = guard.clone();
        for round in 0.. {
            let (knowledge, mut done) = (Knowledge::new(premises.and(&guard).conjuncts())?, TermMap::default());
            let simpler =
                Term::all(guard.conjuncts().iter().map(|condition| knowledge.simplify_given(condition, &mut done)));
            if simpler.is_false() {
                break;
            }
            if simpler == guard || round == 3 {
                return Some(Self { guard, knowledge, done });
            }
            guard = simpler;
        }
        None
    }
}
