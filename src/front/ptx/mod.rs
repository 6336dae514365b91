use super::{Entry, ReadError};
pub fn recognises(_text: &str) -> bool {
    false
}
pub fn read(file: &str, _text: String) -> Result<Vec<Entry>, ReadError> {
    Err(ReadError::new(file, "no reader"))
}
/// Emits the meaning of inline assembly and gives its results. `Err` names what is not understood.
pub fn lower_inline(
    _builder: &mut crate::flow::Builder,
    _template: &str,
    _constraints: &str,
    _call: &crate::target::Call<'_>,
) -> Result<Vec<crate::ir::Value>, String> {
    Err("inline assembly".into())
}
