// flags: --from-host -DEND=256
// expect: bounds=proved
// flags: --from-host -DEND=257
// expect: bounds=refuted@7
__global__ void poke(unsigned n) {
  __shared__ volatile int tile[256];
  tile[n] = 1;
}

void each(int count) {
  for (int i = 0; i < END; i++) poke<<<1, 1>>>(i);
  if (count <= END)
    for (int i = 0; i < count; i++) poke<<<1, 1>>>(i);
}
