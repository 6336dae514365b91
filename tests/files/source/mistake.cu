// expect: error=undeclared
__global__ void fill(int *out) { out[missing] = 0; }
