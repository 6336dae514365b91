// Workgroup memory starts as zeros, so no thread stores.
// flags: --grid 1
// expect: race=proved
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<workgroup> flags: array<u32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    if (flags[t] != 0u) {
        out[0] = t;
    }
    flags[t] = 1u;
}
