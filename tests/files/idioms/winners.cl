// An atomic that only one thread can win guards a plain store.

// flags: --kernel swap --block 64
// expect: race=proved
kernel void swap(global int *flag, global int *out) {
  if (atomic_cmpxchg(flag, 0, 1) == 0) out[0] = 1;
}

// flags: --kernel swap_that_may_store_the_same --block 64
// expect: race=refuted@12
kernel void swap_that_may_store_the_same(global int *flag, global int *out) {
  if (atomic_cmpxchg(flag, 0, get_global_id(0)) == 0) out[0] = 1;
}

// flags: --kernel swaps_in_a_chain --block 64
// expect: race=refuted@19
kernel void swaps_in_a_chain(global int *flag, global int *out) {
  int step = get_local_id(0) & 1;
  if (atomic_cmpxchg(flag, step, step + 1) == step) out[0] = 1;
}

// flags: --kernel bit_set --block 64
// expect: race=proved
kernel void bit_set(global uint *seen, global uint *nodes, global int *out) {
  uint node = nodes[get_global_id(0)], bit = 1u << (node & 31);
  if (!(atomic_or(seen + node / 32, bit) & bit)) out[node] = 1;
}

// flags: --kernel other_bit_tested --block 64
// expect: race=refuted@32
kernel void other_bit_tested(global uint *seen, global int *out) {
  if ((atomic_or(seen, 1) & 2) == 0) out[0] = 1;
}

// flags: --kernel exchanged_back --block 64
// expect: race=refuted@39
kernel void exchanged_back(global int *flag, global int *out) {
  if (atomic_xchg(flag, 1) != 1) {
    out[0] = 1;
    atomic_xchg(flag, 0);
  }
}
