// flags: --from-host --entry swapped
// expect: race=proved bounds=proved
// flags: --from-host --entry in_place
// expect: race=refuted@15
// flags: --from-host --entry halves --assume 'gap >= 65'
// expect: race=proved
// flags: --from-host --entry halves --assume 'gap >= 64'
// expect: race=refuted@15
// flags: --from-host --entry without_input
// expect: race=refuted@14
// flags: --from-host --entry absent
// expect: error=absent
__global__ void shift(const int* in, int* out) {
  if (!in) out[0] = threadIdx.x;
  else out[threadIdx.x] = in[threadIdx.x + 1];
}

void swapped(int steps) {
  int *a, *b, *c;
  cudaMalloc(&a, 260), cudaMalloc(&b, 260), cudaMalloc(&c, 260);
  for (int step = 0; step < steps; step++) {
    shift<<<1, 64>>>(a, b);
    int* old = a;
    a = b, b = c, c = old;
  }
}

void in_place(int* x) { if (x) shift<<<1, 64>>>(x, x); }
void halves(int* x, int gap) { if (x) shift<<<1, 64>>>(x, x + gap); }
void without_input(int* x) { shift<<<1, 64>>>(nullptr, x); }
