// Other files can set a variable, and so can a copy to the host. The C library and a copy to the device do not.
// flags: --from-host -DBETWEEN=printf(text,rand())
// expect: bounds=proved
// flags: --from-host -DBETWEEN=sscanf(text,text,&count)
// expect: bounds=refuted@18
// flags: --from-host -DBETWEEN=configure()
// expect: bounds=refuted@18
// flags: --from-host -DBETWEEN=cudaMemcpy(out,text,4,cudaMemcpyDefault)
// expect: bounds=proved
// flags: --from-host -DBETWEEN=cudaMemcpy(text,out,4,cudaMemcpyDefault)
// expect: bounds=refuted@18
#include <cstdio>
#include <cstdlib>
int count;
void configure();

__global__ void fill(int* out, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = 0;
}

void filled(char* text) {
  int* out;
  cudaMalloc(&out, count * sizeof(int));
  BETWEEN;
  fill<<<1, 256>>>(out, count);
}
