#version 450
// The odd lanes and the even lanes return in different iterations, and each group elects its own.
// flags: --grid 1
// expect: race=refuted@13
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = 32) in;
layout(binding = 0) buffer Result { uint winner; };
bool leads() {
  for (uint turn = 0u;; turn++)
    if (turn == gl_LocalInvocationID.x % 2u) return subgroupElect();
}
void main() {
  if (leads()) winner = gl_LocalInvocationID.x;
}
