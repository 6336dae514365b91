// A write to one component may touch the whole vector, but not its neighbours.
// flags: --grid 1 --kernel shared_vector
// expect: race=refuted@10
// flags: --grid 1 --kernel own_vector
// expect: race=proved
@group(0) @binding(0) var<storage, read_write> points: array<vec2<u32>>;

@compute @workgroup_size(2)
fn shared_vector(@builtin(local_invocation_index) t: u32) {
  if (t == 0u) { points[0].x = 1u; } else { points[0].y = 2u; }
}

@compute @workgroup_size(32)
fn own_vector(@builtin(local_invocation_index) t: u32) {
  points[t].y = t;
}
