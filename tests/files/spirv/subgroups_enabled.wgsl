// Browsers demand this directive. The first lane of each subgroup writes its own element.
// flags: --grid 1 --warp 16
// expect: race=proved
enable subgroups;
@group(0) @binding(0) var<storage, read_write> sums: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) t: u32, @builtin(subgroup_invocation_id) lane: u32) {
    let sum = subgroupAdd(t);
    if (lane == 0u) {
        sums[t / 16u] = sum;
    }
}
