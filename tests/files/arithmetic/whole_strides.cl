// Offsets that count in a symbolic size, against sizes that are multiples of it.

// flags: --kernel tail_after_sequences --block 64 --assume 'B >= 1 && T >= 1 && H >= 1 && T % B == 0 && grid.x == B * H && (T + B + 1) * 64 * H < 2147483648'
// expect: race=proved
// flags: --kernel tail_after_sequences --block 64 --assume 'B >= 1 && T >= 1 && H >= 1 && T % B == 0 && grid.x == (B + 1) * H && (T + B + 2) * 64 * H < 2147483648'
// expect: race=refuted@10,11
kernel void tail_after_sequences(global float *out, int B, int T, int H) {
  int batch = get_group_id(0) / H, at = get_group_id(0) % H * 64 + get_local_id(0);
  int steps = T / B, row = 64 * H;
  for (int i = batch * steps * row + at; i < (batch + 1) * steps * row + at; i += row) out[i] = 1;
  out[T * row + batch * row + at] = 2;
}
