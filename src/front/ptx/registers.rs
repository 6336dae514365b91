//! The values of registers. They pass through variables only where control flow forks or joins.
//!
//! So the tables see the constants that compilers first move into registers, and straight-line assembly needs no
//! variable at all.

use crate::flow::{Builder, Variable};
use crate::ir::{Type, Value, index_type};

index_type! {
    /// One scalar register, or one lane of a vector register.
    Register
}

#[derive(Default)]
pub struct Registers {
    states: Vec<State>,
    /// Those whose variables are out of date.
    unsaved: Vec<Register>,
    /// Counts the joins so far. A value is at hand only in the stretch of code that computed it.
    stretch: usize,
}

struct State {
    ty: Type,
    variable: Option<Variable>,
    at_hand: Option<(Value, usize)>,
    /// Only one instruction sets it, so a constant stays known past joins.
    is_set_once: bool,
}

impl Registers {
    pub fn add(&mut self, ty: Type, is_set_once: bool) -> Register {
        self.states.push(State { ty, variable: None, at_hand: None, is_set_once });
        Register::new(self.states.len() - 1)
    }

    pub fn type_of(&self, register: Register) -> Type {
        self.states[register.index()].ty
    }

    pub fn get(&mut self, builder: &mut Builder, register: Register) -> Value {
        let state = &mut self.states[register.index()];
        match state.at_hand {
            Some((value, stretch)) if stretch == self.stretch => value,
            Some((value, _))
                if state.is_set_once
                    && let Some(bits) = builder.constant_of(value) =>
            {
                builder.constant(state.ty, bits)
            }
            _ if self.stretch == 0 => builder.unknown("a register that was never set", state.ty),
            _ => {
                let variable = state.variable(builder);
                let value = builder.get(variable);
                state.at_hand = Some((value, self.stretch));
                value
            }
        }
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.states[register.index()].at_hand = Some((value, self.stretch));
        self.unsaved.push(register);
    }

    /// To be called before control leaves the current block.
    pub fn save(&mut self, builder: &mut Builder) {
        for register in self.unsaved.drain(..) {
            let state = &mut self.states[register.index()];
            if let Some((value, _)) = state.at_hand {
                let variable = state.variable(builder);
                builder.set(variable, value);
            }
        }
    }

    /// To be called on entering a block that has other ways in.
    pub fn join(&mut self) {
        self.stretch += 1;
    }
}

impl State {
    fn variable(&mut self, builder: &mut Builder) -> Variable {
        *self.variable.get_or_insert_with(|| builder.variable(self.ty, None))
    }
}
