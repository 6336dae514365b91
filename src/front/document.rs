//! A file's text, which turns an offset into a line and a column, and a fault into an error that shows its place.

use std::sync::Arc;

use crate::ir::Location;
use crate::text::{Fault, ReadError};

pub struct Document {
    pub file: Arc<str>,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn new(file: &str, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { file: file.into(), text, line_starts }
    }

    pub fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Location::new(self.file.clone(), line as u32, (offset - self.line_starts[line - 1] + 1) as u32)
    }

    pub fn error(&self, fault: Fault) -> ReadError {
        ReadError::at(&self.file, &self.text, fault)
    }
}
