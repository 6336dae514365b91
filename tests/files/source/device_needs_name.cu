// flags: -DCASE=1
// expect: error=helper
// flags: -DCASE=2
// expect: error=real_t
// flags: -DCASE=3
// expect: error=record_t
// flags: -DCASE=4
// expect: error=lookup
// flags: -DCASE=5
// expect: error=no_such_member
// flags: -DCASE=6
// expect: error=__shared__
// Whatever the host may be forgiven, device code is not.
#include <absent/library.h>

#define BOTH __host__ __device__
#if CASE == 1
__global__ void k(int *out) { out[helper(threadIdx.x)] = 0; }
#elif CASE == 2
typedef real_t scalar;
__global__ void k(scalar *in, char **out) { out[threadIdx.x] = (char *)(in + threadIdx.x); }
#elif CASE == 3
constexpr int stride = sizeof(record_t);
__global__ void k(char *out) { out[threadIdx.x * stride] = 0; }
#elif CASE == 4
inline BOTH int place(int i) { return lookup(i); }
__global__ void k(int *out) { out[place(threadIdx.x)] = 0; }
#elif CASE == 5
inline BOTH void bump(int2 &i) { i.no_such_member = 0; }
__global__ void k(int2 *out) { bump(out[0]); }
#else
__global__ void k(int *out) { __shared__ int start = 1; out[0] = start; }
#endif
