use super::{Entry, ReadError};
pub fn is_assembly(_text: &str) -> bool {
    false
}
pub fn read_assembly(file: &str, _text: String) -> Result<Vec<Entry>, ReadError> {
    Err(ReadError::new(file, "no reader"))
}
pub fn is_wgsl(_text: &str) -> bool {
    false
}
pub fn read_wgsl(file: &str, _text: String) -> Result<Vec<Entry>, ReadError> {
    Err(ReadError::new(file, "no reader"))
}
pub fn is_binary(_bytes: &[u8]) -> bool {
    false
}
pub fn read_binary(file: &str, _bytes: &[u8]) -> Result<Vec<Entry>, ReadError> {
    Err(ReadError::new(file, "no reader"))
}
