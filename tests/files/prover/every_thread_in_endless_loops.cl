// A loop with a barrier and no known end must not be cut short at a fixed point of one thread: the others go on storing.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// flags: --kernel store_meets_the_next_round --block 64
// expect: race=unknown
kernel void store_meets_the_next_round(int n, float x) {
  local int tile[64];
  int t = get_local_id(0), k = 0, sum = 0;
  do {
    sum += tile[t ^ 1];
    SYNC;
    if (k > 0 && x * x == 1522756.0f) tile[t] = sum;
  } while (++k < n);
}

// flags: --kernel stride_grows_in_memory --block 64
// expect: bounds=refuted@25
kernel void stride_grows_in_memory(int n) {
  local int stride, tile[1024];
  int t = get_local_id(0), k = 0;
  if (t == 0) stride = 1;
  do {
    SYNC;
    int now = stride;
    tile[t * now] = t;
    SYNC;
    if (t == 0) stride = now + 1;
  } while (++k < n);
}
