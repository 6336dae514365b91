// flags: --block 64 --grid 1
// expect: race=refuted@4
__kernel void fill(__global int *out) {
  for (int i = 0; __invariant(i == get_local_id(0)), i < 4; i++) out[i] = get_local_id(0);
}
