// A Philox state is aligned to 16 bytes, so two of these take 160.
// flags: --block 2 --grid 1 --size out=160
// expect: bounds=proved
// flags: --block 2 --grid 1 --size out=144
// expect: bounds=refuted@8
#include <curand_kernel.h>
struct Stream { curandStatePhilox4_32_10_t state; int draws; };
__global__ void count(Stream *out) { out[threadIdx.x].draws = 1; }
