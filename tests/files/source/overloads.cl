// flags: --kernel signs --block 2 --grid 1
// expect: race=unknown
kernel void signs(global int* out, long a, long b) {
  out[get_global_id(0) * (mad_sat(a, b, 0L) == (long)mad_sat((ulong)a, (ulong)b, 0UL))] = get_global_id(0);
}

// The fraction of a tiny negative number stays below 1.
// flags: --kernel fraction --block 1 --grid 1
// expect: bounds=proved
kernel void fraction() {
  local int table[16];
  float whole;
  table[(int)(fract(-1e-10f, &whole) * 16)] = 1;
}

// flags: --kernel not_a_number --block 2 --grid 1
// expect: race=refuted@20
kernel void not_a_number(global int* out) {
  float whole;
  if (isnan(fract(NAN, &whole))) out[0] = get_local_id(0);
}
