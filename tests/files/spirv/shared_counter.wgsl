// Atomics in workgroup memory do not race with its clearing.
// flags: --grid 1
// expect: race=proved divergence=proved
var<workgroup> count: atomic<u32>;
@group(0) @binding(0) var<storage, read_write> total: u32;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    atomicAdd(&count, 1u);
    workgroupBarrier();
    if (t == 0u) {
        total = atomicLoad(&count);
    }
}
