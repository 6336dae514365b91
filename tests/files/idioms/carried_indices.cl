// Indices that a loop carries round, and pointers that it keeps in a table.

// flags: --kernel ring --block 64
// expect: race=proved bounds=proved
kernel void ring(uint n) {
  local int slots[64][5];
  int head = 0;
  for (uint i = 0; i < n; i++) {
    slots[get_local_id(0)][head] = i;
    if (++head == 5) head = 0;
  }
}

// flags: --kernel ring_that_skips_its_end --block 64
// expect: race=refuted@20
kernel void ring_that_skips_its_end(global int *in, uint n) {
  local int slots[64][5];
  int head = 0;
  for (uint i = 0; i < n; i++) {
    slots[get_local_id(0)][head] = i;
    head += in[i] == 1 ? 2 : 1;
    if (head == 5) head = 0;
  }
}

// flags: --kernel stack --block 64
// expect: race=proved bounds=proved
kernel void stack(global int *in, int n) {
  local int stacks[64][8];
  int t = get_local_id(0), top = 0;
  for (int i = 0; i < n; i++) {
    if (in[i] && top < 8) stacks[t][top++] = i;
    else if (top > 0) stacks[t][--top] = 0;
  }
}

// flags: --kernel table_of_pointers --block 64
// expect: race=proved bounds=proved
kernel void table_of_pointers(int n) {
  local int tile[64];
  int t = get_local_id(0);
  local int *halves[2] = {tile, tile + 32};
  for (int i = 0; i < n; i++)
    if (t < 32) halves[i & 1][t] = i;
}

// flags: --kernel table_that_is_changed --block 64
// expect: race=refuted@54
kernel void table_that_is_changed(int n) {
  local int tile[128];
  int t = get_local_id(0);
  local int *halves[2] = {tile, tile + 64};
  for (int i = 0; i < n; i++) {
    halves[0][t] = i;
    if (i == 7) halves[n & 1] = tile + 1;
  }
}

// flags: --kernel rows_of_any_length --assume 'columns <= 2147482624'
// expect: race=proved
kernel void rows_of_any_length(global float *x, int columns, float scale) {
  int row = get_group_id(0);
  for (int c = get_local_id(0); c < columns; c += get_local_size(0)) x[row * columns + c] *= scale;
}

// flags: --kernel unsigned_step_that_wraps --block 64
// expect: race=refuted@70
kernel void unsigned_step_that_wraps(global int *out, uint n) {
  if (get_group_id(0) != 0) return;
  for (uint i = get_local_id(0); i < n; i += 0x7fffffffu) out[i] = 1;
}

// flags: --kernel tail_follows_head --block 64
// expect: race=proved
kernel void tail_follows_head(uint n) {
  local int slots[64];
  uchar head = 0, tail = 0;
  for (uint i = 0; i < n; i++) {
    slots[get_local_id(0) * (uchar)(++head - tail)] = i;
    if (head != tail) tail++;
  }
}

// flags: --kernel tail_overtakes_head --block 64
// expect: race=refuted@90
kernel void tail_overtakes_head(global int *in, uint n) {
  local int slots[64];
  uchar head = 0, tail = 0;
  for (uint i = 0; i < n; i++) {
    slots[get_local_id(0) * (uchar)(++head - tail)] = i;
    if (head != tail) tail += in[i] == 1 ? 2 : 1;
  }
}
