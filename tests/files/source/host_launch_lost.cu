// flags: --block 64 --grid 1 -DPLAIN
// expect: race=proved
// flags: -DPLAIN --kernel scale
// expect: error=kernel
// flags:
// expect: error=template
template <class T> __global__ void scale(T *data) { data[0] *= 2; }
#ifdef PLAIN
__global__ void fill(int *out) { out[threadIdx.x] = 1; }
#endif

void run(Tensor tensor) { DISPATCH(tensor.type(), [&] { scale<scalar_t><<<1, 64>>>(tensor.data<scalar_t>()); }); }
