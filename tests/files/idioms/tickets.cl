// Atomic additions hand out distinct places, and no more of them than were drawn.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// flags: --kernel from_zero --block 64
// expect: race=proved bounds=proved
kernel void from_zero(global int *keep) {
  local int count, kept[64];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  if (keep[t]) kept[atomic_inc(&count)] = t;
}

// flags: --kernel drawn_twice --block 64
// expect: bounds=refuted@23
kernel void drawn_twice(global int *keep) {
  local int count, kept[64];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  if (keep[t]) kept[atomic_inc(&count)] = t;
  SYNC;
  if (keep[t] == 1) kept[atomic_inc(&count)] = t;
}

// flags: --kernel reset_each_round --block 64
// expect: race=proved bounds=proved
kernel void reset_each_round(global int *keep, int rounds) {
  local int count, kept[64];
  int t = get_local_id(0);
  for (int i = 0; i < rounds; i++) {
    if (t == 0) count = 0;
    SYNC;
    if (keep[t]) kept[atomic_inc(&count)] = t;
    SYNC;
  }
}

// flags: --kernel one_reset_skipped --block 64
// expect: bounds=refuted@47
kernel void one_reset_skipped(global int *keep, int rounds) {
  local int count, kept[64];
  int t = get_local_id(0);
  for (int i = 0; i < rounds; i++) {
    if (t == 0 && i != 1) count = 0;
    SYNC;
    if (keep[t]) kept[atomic_inc(&count)] = t;
    SYNC;
  }
}

// flags: --kernel in_a_loop --block 64
// expect: race=proved bounds=proved
kernel void in_a_loop(global int *keep, int n) {
  local int count, kept[256];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  for (int i = t; i < min(n, 256); i += 64)
    if (keep[i]) kept[atomic_inc(&count)] = t;
}

// flags: --kernel one_draw_too_many --block 64
// expect: bounds=refuted@71
kernel void one_draw_too_many(global int *keep, int n) {
  local int count, kept[256];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  for (int i = t; i < min(n, 257); i += 64)
    if (keep[i]) kept[atomic_inc(&count)] = t;
}

// flags: --kernel adds_nothing --block 64
// expect: race=refuted@81
kernel void adds_nothing(global int *amount) {
  local int count, kept[256];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  kept[atomic_add(&count, amount[t] & 1)] = t;
}

// flags: --kernel wraps_round --block 64
// expect: race=refuted@91
kernel void wraps_round(global int *out) {
  local uint count;
  if (get_group_id(0) != 0) return;
  if (get_local_id(0) == 0) count = 0;
  SYNC;
  out[atomic_add(&count, 1u << 27)] = 1;
}

// flags: --kernel for_a_block --block 64
// expect: race=proved
kernel void for_a_block(global int *keep, global int *total, global int *out) {
  local int count, base, kept[64];
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  if (keep[t]) kept[atomic_inc(&count)] = t;
  SYNC;
  if (t == 0) base = atomic_add(total, count);
  SYNC;
  if (t < count) out[base + t] = kept[t];
}

// flags: --kernel drawn_after_the_count --block 64
// expect: race=refuted@120
kernel void drawn_after_the_count(global int *keep, global int *total, global int *out) {
  local int count, base;
  int t = get_local_id(0);
  if (t == 0) count = 0;
  SYNC;
  int mine = atomic_inc(&count);
  SYNC;
  if (t == 0) base = atomic_add(total, count);
  SYNC;
  if (keep[t]) mine = atomic_inc(&count);
  out[base + mine] = t;
}

// flags: --kernel a_counter_for_each_block --block 64
// expect: race=refuted@126
kernel void a_counter_for_each_block(global int *counts, global int *out) {
  out[atomic_inc(&counts[get_group_id(0)])] = 1;
}
