// A loaded pointer may point anywhere, but not into what is written through a `restrict` parameter.
// flags: --kernel promised --block 64 --grid 1
// expect: race=proved assuming=restrict
// flags: --kernel unpromised --block 64 --grid 1
// expect: race=refuted@7
__global__ void promised(float *__restrict__ out, const float *const *rows) { out[threadIdx.x] = rows[0][threadIdx.x]; }
__global__ void unpromised(float *out, const float *const *rows) { out[threadIdx.x] = rows[0][threadIdx.x]; }
