// flags: --block 64 --grid 1
// expect: race=proved
// expect: assert=proved
// `inline` must still get a body, and a false hint must cost nothing.
inline int row(int width) {
  __requires(__is_pow2(width));
  return get_local_id(0) * width;
}

__kernel void fill(__global int *out, int width) {
  __requires(width == 4);
  for (int i = 0; __invariant(__write_implies(out, false)), i < width; i++) out[row(width) + i] = i;
  __assert(__implies(get_local_id(0) > 0, row(width) > 0));
}
