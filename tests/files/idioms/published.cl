// A load sees what another thread stored before a barrier.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// flags: --kernel one_offset --block 64
// expect: race=proved bounds=proved
kernel void one_offset(global int *in) {
  local int offset, tile[128];
  int t = get_local_id(0);
  if (t == 0) offset = in[0] & 63;
  SYNC;
  tile[offset + t] = 1;
}

// flags: --kernel changed_in_a_loop --block 64
// expect: bounds=refuted@24
kernel void changed_in_a_loop(global int *in, int n) {
  local int offset, tile[128];
  int t = get_local_id(0);
  if (t == 0) offset = 0;
  SYNC;
  for (int i = 0; i < n; i++)
    if (t == 3 && in[i] == 5) offset = 100;
  SYNC;
  tile[offset + t] = 1;
}

// flags: --kernel permutation --block 64
// expect: race=proved bounds=proved
kernel void permutation(int g) {
  local int place[64], tile[64];
  int t = get_local_id(0);
  place[t] = 63 - t;
  SYNC;
  tile[place[(t + 1) & 63]] = 1;
}

// flags: --kernel overwritten_by_another --block 64
// expect: bounds=refuted@46
kernel void overwritten_by_another(global int *in) {
  local int offsets[64], tile[128];
  int t = get_local_id(0);
  offsets[t] = 0;
  SYNC;
  offsets[(t * 3 + 1) & 63] = in[t] == 1 ? 100 : 0;
  SYNC;
  tile[offsets[5] + t] = 1;
}
