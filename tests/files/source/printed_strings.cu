// `%s` reads its string up to the first zero, or as far as its precision allows.
// flags: --block 8 --grid 1 --kernel early
// expect: race=refuted@8,9
__global__ void early() {
  __shared__ char word[8];
  if (threadIdx.x == 0) word[0] = 'a', word[1] = 'b', word[3] = 0;
  __syncthreads();
  if (threadIdx.x == 2) word[2] = 'c';
  if (threadIdx.x == 0) printf("%d%% %5.1f %s\n", 3, 0.5, word);
}

// flags: --block 8 --grid 1 --kernel in_time
// expect: race=proved bounds=proved
__global__ void in_time() {
  __shared__ char word[8];
  word[threadIdx.x] = 'a';
  __syncthreads();
  if (threadIdx.x == 0) printf("%.8s\n", word);
}

// flags: --block 8 --grid 1 --kernel unterminated
// expect: bounds=refuted@27
__global__ void unterminated() {
  __shared__ char word[8];
  word[threadIdx.x] = 'a';
  __syncthreads();
  if (threadIdx.x == 0) printf("%s\n", word);
}

// flags: --block 8 --grid 1 --kernel only_address
// expect: race=proved bounds=proved
__global__ void only_address() {
  __shared__ char word[8];
  word[threadIdx.x] = 'a';
  printf("%s %p\n", threadIdx.x ? "others" : "first", word);
}
