// flags: --block 32 --grid 1
// expect: race=refuted@4
// A surface's x counts bytes, so neighbours overlap.
__global__ void paint(cudaSurfaceObject_t canvas) { surf2Dwrite((int)threadIdx.x, canvas, threadIdx.x * 2, 0); }
