// flags: --block 64 --grid 1 --kernel k<63>
// expect: race=proved bounds=proved
// flags: --block 64 --grid 1 --kernel k<31>
// expect: race=refuted@14
// nvcc runs no constructor for these, which would otherwise race.
struct Slot {
  int value;
  __device__ Slot() : value(7) {}
};

template <int MASK> __global__ void k(int *out) {
  __shared__ Slot slots[64], total;
  static __shared__ Slot spare;
  auto put = [=](int i) { slots[i & MASK].value = i; };
  put(threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = slots[63 - threadIdx.x].value + total.value + spare.value;
}
template __global__ void k<63>(int *);
template __global__ void k<31>(int *);
