// Each stage has its own use for binding 0.
// flags: --grid 1 --arg step=1
// expect: race=proved
// flags: --grid 1 --arg step=0
// expect: race=refuted@17
struct View { corner: vec4f }
struct Fill { step: u32 }
@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(0) var<uniform> fill: Fill;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;

@vertex
fn draw() -> @builtin(position) vec4f { return view.corner; }

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) t: u32) {
  out[t * fill.step] = t;
}
