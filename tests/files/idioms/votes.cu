// A thread's own operand goes into a vote, a count and a ballot, but only if its lane is named.
// The case that expects `unknown` is faulty.
#define TABLE __shared__ int table[100]; unsigned i = in[threadIdx.x]

// flags: --kernel all_in_range --block 64
// expect: bounds=proved
__global__ void all_in_range(unsigned *in) {
  TABLE;
  if (__all_sync(~0u, i < 100)) atomicAdd(&table[i], 1);
}

// flags: --kernel any_in_range --block 64
// expect: bounds=refuted@16
__global__ void any_in_range(unsigned *in) {
  TABLE;
  if (__any_sync(~0u, i < 100)) atomicAdd(&table[i], 1);
}

// flags: --kernel none_out_of_range --block 64
// expect: bounds=proved
__global__ void none_out_of_range(unsigned *in) {
  TABLE;
  if (__ballot_sync(~0u, i >= 100) == 0) atomicAdd(&table[i], 1);
}

// flags: --kernel ballot_is_full --block 64
// expect: bounds=proved
__global__ void ballot_is_full(unsigned *in) {
  TABLE;
  if (__ballot_sync(~0u, i < 100) == ~0u) atomicAdd(&table[i], 1);
}

// flags: --kernel half_has_voted --block 64
// expect: bounds=unknown
__global__ void half_has_voted(unsigned *in) {
  TABLE;
  int fits = 0;
  if (threadIdx.x % 32 < 16) fits = __all_sync(0xffff, i < 100);
  if (__shfl_sync(~0u, fits, 0)) atomicAdd(&table[i], 1);
}

// flags: --kernel count_has_own_vote --block 64
// expect: bounds=proved
__global__ void count_has_own_vote(unsigned *in) {
  TABLE;
  int count = __syncthreads_count(i > 0);
  if (i > 0) atomicAdd(&table[count - 1], 1);
}

// flags: --kernel count_may_be_zero --block 64
// expect: bounds=refuted@54
__global__ void count_may_be_zero(unsigned *in) {
  TABLE;
  atomicAdd(&table[__syncthreads_count(i > 0) - 1], 1);
}
