// A pitch holds a row, and may be larger.
// flags: --from-host -DSTEP=pitch -DROWS=rows
// expect: race=proved bounds=proved
// flags: --from-host -DSTEP=pitch -DROWS=rows-1
// expect: bounds=refuted@10
// flags: --from-host -DSTEP=2*pitch-4*columns -DROWS=rows
// expect: bounds=refuted@10
__global__ void clear(char* image, size_t step, int columns) {
  float* row = (float*)(image + blockIdx.x * step);
  for (int x = threadIdx.x; x < columns; x += 128) row[x] = 0;
}

char* blank(int columns, int rows) {
  if (columns < 1 || columns > 4096 || rows < 2) return nullptr;
  char* image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, columns * sizeof(float), ROWS);
  clear<<<rows, 128>>>(image, STEP, columns);
  return image;
}
