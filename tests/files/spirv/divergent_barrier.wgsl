// A barrier that only some threads reach is a finding, not a syntax error.
// expect: divergence=refuted@6
@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    if (t < 4u) {
        workgroupBarrier();
    }
}
