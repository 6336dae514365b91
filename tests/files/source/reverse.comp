// flags: --grid 1 -DSIZE=64
// expect: race=refuted@10,11
#version 450
layout(local_size_x = SIZE) in;
layout(std430) buffer Data { float data[]; };
shared float tile[SIZE];

void main() {
  uint t = gl_LocalInvocationID.x;
  tile[t] = data[t];
  data[t] = tile[SIZE - 1 - t];
}
