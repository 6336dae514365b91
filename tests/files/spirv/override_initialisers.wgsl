// Variables of the module and of a function start from expressions of an override.
// flags: --grid 1 --arg STEP=1 --size data=88
// expect: race=proved bounds=proved
override STEP: u32;
var<private> twice: u32 = STEP * 2u;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    var unused = STEP + 1u;
    if (t < 8u) {
        var stride = max(STEP, 1u) + 2u;
        data[t * stride * (twice - 1u)] = t;
    }
}
