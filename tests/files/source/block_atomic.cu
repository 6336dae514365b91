// flags: --block 32 --grid 2
// expect: race=refuted@3
__global__ void count(unsigned *total) { atomicMax_block(total, threadIdx.x); }
