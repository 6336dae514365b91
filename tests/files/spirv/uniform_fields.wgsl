// The members of a uniform are parameters, down to the components of a vector.
// flags: --arg size.x=16 --arg size.y=8 --size data=512
// expect: race=proved bounds=proved
struct Params { size: vec2<u32>, gain: f32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(1) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if (all(id.xy < params.size)) {
        data[id.y * params.size.x + id.x] *= params.gain;
    }
}
