// The host can pass a variable's address, so `--may-alias` lets a parameter point into one.
// flags: --kernel plain --block 64 --grid 1
// expect: race=proved assuming=variable
// flags: --kernel plain --block 64 --grid 1 --may-alias
// expect: race=refuted@10
// flags: --kernel two_variables --block 64 --grid 1 --may-alias
// expect: race=proved
__device__ int table[64], copy[64];

__global__ void plain(int *out) { out[threadIdx.x] = table[63 - threadIdx.x]; }
__global__ void two_variables() { copy[threadIdx.x] = table[63 - threadIdx.x]; }
