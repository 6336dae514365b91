#version 450
// A write past either edge of an image has no effect.
// flags: --grid 1
// expect: race=proved
layout(local_size_x = 32) in;
layout(binding = 0, r32ui) uniform uimage2D marks;
void main() {
  int t = int(gl_LocalInvocationID.x);
  imageStore(marks, t < 8 ? ivec2(-1) : t < 16 ? imageSize(marks) : ivec2(t, 0), uvec4(t));
}
