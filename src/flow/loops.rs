//! Finds the loops of a graph.

use std::iter::successors;

use super::Shape;

/// The nest of natural loops in a reducible graph. A loop is named by its header.
pub struct Loops {
    innermost: Vec<Option<usize>>,
    /// For a header, the loop around its own.
    outer: Vec<Option<usize>>,
}

impl Loops {
    pub fn of(shape: &Shape) -> Self {
        let count = shape.dominator.len();
        let mut loops = Self { innermost: vec![None; count], outer: vec![None; count] };
        for header in (0..count).rev() {
            let mut pending = shape.entries_and_latches(header).1.to_vec();
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let found = match loops.around(block).last() {
                    Some(inner) if inner == header => continue,
                    Some(inner) => {
                        loops.outer[inner] = Some(header);
                        inner
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        block
                    }
                };
                pending.extend(shape.entries_and_latches(found).0);
            }
        }
        loops
    }

    /// The loops that hold a block, from the inside out.
    pub(super) fn around(&self, block: usize) -> impl Iterator<Item = usize> {
        successors(self.innermost[block], |&header| self.outer[header])
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.innermost[block] == Some(block)
    }

    pub(super) fn contains(&self, header: usize, block: usize) -> bool {
        self.around(block).find(|&found| found <= header) == Some(header)
    }

    /// The outermost loop that is left on the way from a block's dominator to it.
    pub fn left_before(&self, shape: &Shape, block: usize) -> Option<usize> {
        self.around(shape.dominator[block]).take_while(|&header| !self.contains(header, block)).last()
    }
}
