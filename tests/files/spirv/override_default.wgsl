// The default is safe, but the host may replace it.
// flags: --grid 1
// expect: race=refuted@9
override SPREAD: bool = true;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    data[select(0u, id.x, SPREAD)] = id.x;
}
