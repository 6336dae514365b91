// `t1` and `u1` are different resources, and so are the two textures.
// flags: --grid 1
// expect: race=proved assuming=Vulkan
StructuredBuffer<float3> points : register(t1);
RWStructuredBuffer<float3> moved : register(u1);
Texture2D<float> heights : register(t2);
RWTexture2D<float> slopes : register(u2);

[numthreads(32, 1, 1)]
void main(uint t : SV_GroupIndex) {
  moved[t] = points[t + 1];
  slopes[uint2(t, 0)] = heights[uint2(t + 1, 0)];
}
