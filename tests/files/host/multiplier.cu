// The host finds a multiplier and a shift with a loop, and the kernel divides with them.
// flags: --from-host -DDIVISOR=columns
// expect: race=proved
// flags: --from-host -DDIVISOR=rows
// expect: race=refuted@15
struct Divisor { unsigned value, multiplier, shift; };

__device__ unsigned quotient(unsigned n, Divisor d) { return (__umulhi(n, d.multiplier) + n) >> d.shift; }

__global__ void transpose(float* out, Divisor columns, unsigned rows, unsigned total) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= total) return;
  unsigned row = quotient(i, columns), column = i - row * columns.value;

  out[column * rows + row] = i;
}

static Divisor prepared(unsigned d) {
  unsigned shift = 0;
  while (shift < 32 && (1u << shift) < d) shift++;
  return {d, (unsigned)((1ull << 32) * ((1ull << shift) - d) / d + 1), shift};
}

void flip(float* out, unsigned rows, unsigned columns) {
  if (rows < 1 || rows > 30000 || columns < 1 || columns > 30000) return;
  transpose<<<(rows * columns + 255) / 256, 256>>>(out, prepared(DIVISOR), rows, rows * columns);
}
