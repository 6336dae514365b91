// expect: race=proved
#version 430
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Data { float data[]; };
uniform float scale;

void main() { data[gl_GlobalInvocationID.x] *= scale; }
