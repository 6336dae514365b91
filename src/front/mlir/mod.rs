use super::{Entry, ReadError};
pub fn recognises(_text: &str) -> bool {
    false
}
pub fn read(file: &str, _text: String) -> Result<Vec<Entry>, ReadError> {
    Err(ReadError::new(file, "no reader"))
}
