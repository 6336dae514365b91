use super::Call;
use crate::flow::Builder;
use crate::ir::Value;
pub fn lower(_builder: &mut Builder, _call: &Call<'_>) -> Option<Vec<Value>> {
    None
}
