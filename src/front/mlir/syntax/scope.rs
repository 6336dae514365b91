//! Ties each use of a value to its definition.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Name, Operation, Region, ValueId};
use crate::text::Fault;

pub fn resolve(top: &mut Region) -> Result<(), Fault> {
    Scopes::default().region(top)
}

#[derive(Default)]
struct Scopes {
    visible: FxHashMap<Arc<str>, ValueId>,
    /// For each definition in the open regions, the one that it hides.
    hidden: Vec<(Arc<str>, Option<ValueId>)>,
    count: usize,
}

impl Scopes {
    fn region(&mut self, region: &mut Region) -> Result<(), Fault> {
        let outer = self.hidden.len();
        // A block may use what a block further down defines.
        let is_graph = region.blocks.len() > 1;
        for block in &mut region.blocks {
            block.arguments.iter_mut().for_each(|argument| self.define(&mut argument.name));
            if is_graph {
                block.operations.iter_mut().for_each(|operation| self.define_results(operation));
            }
        }
        for operation in region.blocks.iter_mut().flat_map(|block| &mut block.operations) {
            self.operation(operation)?;
            if !is_graph {
                self.define_results(operation);
            }
        }
        self.forget_since(outer);
        Ok(())
    }

    fn operation(&mut self, operation: &mut Operation) -> Result<(), Fault> {
        let outer = self.hidden.len();
        for operand in &mut operation.operands {
            match self.visible.get(&operand.text) {
                Some(&id) => operand.id = id,
                // An unknown syntax may be naming the argument of its region.
                None if operation.is_guessed => self.define(operand),
                None => {
                    return Err(Fault::new(operation.offset, format!("the value `%{}` is undefined", operand.text)));
                }
            }
        }
        operation.regions.iter_mut().try_for_each(|region| self.region(region))?;
        self.forget_since(outer);
        Ok(())
    }

    fn define_results(&mut self, operation: &mut Operation) {
        operation.results.iter_mut().for_each(|result| self.define(&mut result.name));
    }

    fn define(&mut self, name: &mut Name) {
        self.count += 1;
        name.id = ValueId::new(self.count);
        self.hidden.push((name.text.clone(), self.visible.insert(name.text.clone(), name.id)));
    }

    fn forget_since(&mut self, outer: usize) {
        for (text, hidden) in self.hidden.drain(outer..).rev() {
            match hidden {
                Some(id) => self.visible.insert(text, id),
                None => self.visible.remove(&text),
            };
        }
    }
}
