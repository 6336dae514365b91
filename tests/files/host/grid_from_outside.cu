// Each size of a `dim3` that comes from another file has a name.
// flags: --from-host --only race --assume grid_for.1*grid_for.2==1
// expect: race=proved
// flags: --from-host --only race --assume grid_for.1==1
// expect: race=refuted@8
dim3 grid_for(int n);

__global__ void fill(int* out) { out[blockIdx.x] = blockIdx.z; }

void run(int* out, int n) { fill<<<grid_for(n), 1>>>(out); }
