// A shift counts modulo the width, so this one drops two bits.
// flags: --grid 1 --arg d=34
// expect: race=refuted@9
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<uniform> d: u32;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) t: u32) {
    out[t >> d] = t;
}
