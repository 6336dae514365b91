// A pointer or an array is aligned as its declaration says, whatever the accesses suggest.
// flags: --block 32 --grid 1 --kernel bytes
// expect: race=refuted@6
__global__ void bytes(const void *in, int *out) {
  if ((size_t)in % 4 == 0) out[threadIdx.x] = ((const int *)in)[threadIdx.x];
  else out[0] = threadIdx.x;
}

// flags: --block 32 --grid 1 --kernel vectors
// expect: race=proved
__global__ void vectors(const float4 *in, int *out) { out[(size_t)in % 16 == 0 ? threadIdx.x : 0] = threadIdx.x; }

struct Cell { char tag; double weight; };
struct __attribute__((packed)) Packed { char tag; double weight; };
struct Table { int n; const Cell *cells; const Packed *packed; };

// flags: --block 32 --grid 1 --kernel field
// expect: race=proved
__global__ void field(Table table, int *out) { out[(size_t)table.cells % 8 == 0 ? threadIdx.x : 0] = table.cells->tag; }

// flags: --block 32 --grid 1 --kernel packed_field
// expect: race=refuted@24
__global__ void packed_field(Table table, int *out) {
  out[(size_t)table.packed % 8 == 0 ? threadIdx.x : 0] = table.packed->tag + threadIdx.x;
}

// flags: --block 32 --grid 1 --kernel plain_array
// expect: race=refuted@31
__global__ void plain_array(int *out) {
  __shared__ int tile[32];
  out[(size_t)tile % 16 == 0 ? threadIdx.x : 0] = threadIdx.x;
}

// flags: --block 32 --grid 1 --kernel aligned_array
// expect: race=proved
__global__ void aligned_array(int *out) {
  __shared__ __attribute__((aligned(128))) int tile[32];
  out[(size_t)tile % 128 == 0 ? threadIdx.x : 0] = threadIdx.x;
}
