//! Turns an offset into a file's text into its line and column.

use std::sync::Arc;

use crate::ir::Location;

pub struct Lines {
    pub file: Arc<str>,
    starts: Vec<usize>,
}

impl Lines {
    pub fn new(file: &str, text: &str) -> Self {
        Self {
            file: file.into(),
            starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
        }
    }

    pub fn location(&self, offset: usize) -> Location {
        let line = self.starts.partition_point(|&start| start <= offset);
        Location { file: self.file.clone(), line: line as u32, column: (offset - self.starts[line - 1] + 1) as u32 }
    }
}
