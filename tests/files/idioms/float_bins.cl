// A float that is clamped or tested gives a bounded index, unless it is rounded up to the end. The
// cases that expect `unknown` are faulty, on a float that no search for a witness finds.
#define BINS local int bins[64]; float x = in[get_local_id(0)]

// flags: --kernel clamped --block 64
// expect: bounds=proved
kernel void clamped(global float *in) {
  BINS;
  atomic_inc(&bins[(int)clamp(x, 0.0f, 63.0f)]);
}

// flags: --kernel below_one --block 64
// expect: bounds=proved
kernel void below_one(global float *in) {
  BINS;
  if (x >= 0 && x < 1) atomic_inc(&bins[(int)(x * 64)]);
}

// flags: --kernel up_to_one --block 64
// expect: bounds=refuted@23
kernel void up_to_one(global float *in) {
  BINS;
  if (x >= 0 && x <= 1) atomic_inc(&bins[(int)(x * 64)]);
}

// flags: --kernel rounded_to_nearest --block 64
// expect: bounds=unknown
kernel void rounded_to_nearest(global float *in) {
  BINS;
  if (x >= 0 && x < 64) atomic_inc(&bins[convert_int_rte(x)]);
}

// flags: --kernel narrowed_after_the_test --block 64
// expect: bounds=unknown
kernel void narrowed_after_the_test(global double *in) {
  local int bins[64];
  double x = in[get_local_id(0)];
  if (x >= 0 && x < 64) atomic_inc(&bins[(int)(float)x]);
}

// flags: --kernel tested_at_another_width --block 64
// expect: bounds=unknown
kernel void tested_at_another_width(global int *in) {
  local int bins[64];
  int bits = in[0];
  if (as_float(bits) >= 0.0f && as_double((long)bits) < 1.0) atomic_inc(&bins[(int)as_float(bits) & 0x7fffffff]);
}
