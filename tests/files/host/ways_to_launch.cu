// flags: --from-host -DTHREADS=256
// expect: bounds=proved
// flags: --from-host -DTHREADS=257 --kernel 'fill<1>'
// expect: bounds=refuted@15
// flags: --from-host -DTHREADS=257 --kernel 'fill<2>'
// expect: bounds=refuted@15
// flags: --from-host -DTHREADS=257 --kernel 'fill<4>'
// expect: bounds=refuted@15
// flags: --from-host -DTHREADS=257 --kernel 'fill<5>'
// expect: bounds=refuted@15
// flags: --from-host -DTHREADS=257 --kernel 'fill<6>'
// expect: bounds=refuted@15
template <int WAY> __global__ void fill(int* out, long n) {
  __shared__ int tile[256];
  tile[threadIdx.x] = n;
  out[threadIdx.x] = 1;
}

template <class Kernel, class... Arguments> static void launch(Kernel kernel, int threads, Arguments... arguments) {
  cudaLaunchConfig_t how = {};
  how.gridDim = 1, how.blockDim = threads;
  cudaLaunchKernelEx(&how, kernel, arguments...);
}

void extended(int* out) { launch(fill<1>, THREADS, out, 1); }

void cooperative(int* out, long n) {
  void* arguments[] = {&out, &n};
  cudaLaunchCooperativeKernel(fill<2>, 1, THREADS, arguments);
}

void chosen(int* out, bool which) {
  auto kernel = which ? fill<3> : fill<4>;
  kernel<<<1, which ? 32 : THREADS>>>(out, 1);
}

void prepare();

void after_failure(int* out) {
  int threads = THREADS;
  try { prepare(), threads = 32; } catch (...) {}
  fill<5><<<1, threads>>>(out, 1);
}

static long inner(int* out) { return fill<7><<<1, 32>>>(out, 1), 1; }
void nested(int* out) { fill<6><<<1, THREADS>>>(out, inner(out)); }

struct Configured {
  cudaLaunchAttribute attribute;
  cudaLaunchConfig_t how;
};

void with_attributes(int* out) {
  Configured all = {};
  all.how.gridDim = 1, all.how.blockDim = 256, all.how.attrs = &all.attribute, all.how.numAttrs = 1;
  cudaLaunchKernelEx(&all.how, fill<7>, out, 1);
}

void by_number(int* out, int which) {
  void (*kernel)(int*, long);
  switch (which) {
    case 0: kernel = fill<8>; break;
    case 1: kernel = fill<9>; break;
    case 2: kernel = fill<10>; break;
    case 3: kernel = fill<11>; break;
    default: return;
  }
  kernel<<<1, 256>>>(out, 1);
}
