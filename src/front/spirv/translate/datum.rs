//! What an id stands for: its scalars, and for a pointer what is known of its target.

use std::rc::Rc;

use super::Result;
use super::fields::Known;
use super::layout::Matrices;
use super::types::Ty;
use crate::flow::Variable;
use crate::front::spirv::instruction::Id;
use crate::ir::Value;

#[derive(Clone)]
pub struct Datum {
    pub ty: Rc<Ty>,
    pub lanes: Rc<[Value]>,
    pub target: Target,
    /// Of the struct member that a pointer points into.
    pub matrices: Matrices,
    /// For a pointer to a component: the address and the type of its vector.
    pub vector: Option<(Value, Rc<Ty>)>,
    /// What the load or store through a pointer says that it is a multiple of.
    pub alignment: Option<u64>,
}

/// A pointer that passes through a phi or through memory forgets this, and then its address alone must do.
#[derive(Clone)]
pub enum Target {
    Memory,
    /// Read-only memory, part of whose contents are parameters or handles.
    Known {
        contents: Known,
        /// False once an index is not a constant.
        is_inside: bool,
    },
    /// A variable of a function that is only ever loaded and stored whole.
    Registers(Rc<[Variable]>),
    /// A constant buffer, which already holds the one value that is ever stored in it.
    /// The variable tells whether that store has happened.
    Table(Variable),
    /// This variable, which is an array of buffers or images.
    Descriptors(Id),
    /// An element of a cooperative matrix, which is not followed.
    Element,
}

impl Datum {
    pub fn new(ty: Rc<Ty>, lanes: impl Into<Rc<[Value]>>) -> Self {
        Self {
            ty,
            lanes: lanes.into(),
            target: Target::Memory,
            matrices: Matrices::default(),
            vector: None,
            alignment: None,
        }
    }

    pub fn pointer(ty: Rc<Ty>, address: Value, target: Target) -> Self {
        Self { target, ..Self::new(ty, [address]) }
    }

    pub fn scalar(&self) -> Result<Value> {
        if let [value] = *self.lanes { Ok(value) } else { Err("a composite where a scalar belongs".into()) }
    }
}

impl Target {
    pub fn known(contents: Known) -> Self {
        Self::Known { contents, is_inside: true }
    }
}
