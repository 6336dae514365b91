// After a barrier, workgroup memory holds what other threads stored.
// flags: --grid 1
// expect: race=refuted@12
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<workgroup> flags: array<u32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    flags[t] = 1u;
    workgroupBarrier();
    if (flags[7u - t] != 0u) {
        out[0] = t;
    }
}
