layout(local_size_x = 64) in;
layout(std430) buffer Data { float data[]; };
