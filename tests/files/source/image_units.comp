#version 430
// Two images on one unit are one image. The texture with that number is another.
// flags: --grid 1 -DSOURCE=texelFetch(photo,p,0)
// expect: race=proved
// flags: --grid 1 -DSOURCE=imageLoad(before,p)
// expect: race=refuted@13
layout(local_size_x = 16) in;
layout(binding = 3) uniform sampler2D photo;
layout(binding = 3, rgba8) uniform readonly image2D before;
layout(binding = 3, rgba8) uniform writeonly image2D after;
void main() {
  ivec2 p = ivec2(gl_LocalInvocationID.x + 1u, 0);
  imageStore(after, p - ivec2(1, 0), SOURCE);
}
