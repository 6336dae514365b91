// flags: --block 64 --grid 1 --assume 'distinct(batch.rows, 64) && zeroed(offset)'
// expect: race=proved
// flags: --block 64 --grid 1 --assume 'distinct(batch.rows, 63) && zeroed(offset)'
// expect: race=refuted@17
// flags: --block 64 --grid 1 --size batch.out=256 --assume 'offset[0] == 0 && all i in 0..64: batch.rows[i] < 64'
// expect: bounds=proved
// flags: --block 64 --grid 1 --size batch.out=256 --assume 'offset[0] == 1 && all i in 0..64: batch.rows[i] < 64'
// expect: bounds=refuted@17
struct Batch {
  const unsigned char* rows;
  float* out;
};

__device__ int offset;

__global__ void scatter(Batch batch) {
  batch.out[offset + batch.rows[threadIdx.x]] = 1;
}
