// flags: --kernel ring --block 64 --only race,deadlock -DEARLY=0
// expect: race=proved deadlock=proved
// flags: --kernel ring --block 64 --only race -DEARLY=1
// expect: race=refuted@43,48
// flags: --kernel epilogue --block 32 --only race
// expect: race=unknown
// flags: --kernel swizzled --block 128 --only race --arg chunk=0 --timeout 5
// expect: race=refuted@67,69
// flags: --kernel swizzled --block 128 --only race --arg chunk=2 --timeout 5
// expect: race=unknown
// flags: --kernel apart --block 64 --only race --timeout 5 -DMODE=0
// expect: race=proved
// flags: --kernel apart --block 64 --only race --timeout 5 -DMODE=1ull<<61
// expect: race=unknown
// flags: --kernel apart --block 64 --only race --timeout 5 -DMODE=1ull<<52
// expect: race=unknown
#include "sm90.h"
#ifndef EARLY
#define EARLY 0
#endif
#ifndef MODE
#define MODE 0
#endif

INLINE void commit(uint64_t* bar) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(smem(bar)) : "memory");
}

// One warp fills two stages, and one thread of the other multiplies 64 x 16 by 16 x 64 halves from each.
__global__ void ring(const uint4* in, int n) {
  __shared__ __align__(1024) uint4 stages[2][256];
  __shared__ uint64_t full[2], empty[2];
  __shared__ uint32_t sums;
  if (threadIdx.x < 2) mbar_init(&full[threadIdx.x], 1), mbar_init(&empty[threadIdx.x], 1);
  if (threadIdx.x < 32)
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 64;" ::"r"(smem(&sums)) : "memory");
  __syncthreads();
  for (int k = 0; k < n; k++) {
    int stage = k & 1, lap = k >> 1 & 1;
    if (threadIdx.x == 0) {
      mbar_wait(&empty[stage], lap ^ 1);
      mbar_arrive_expect(&full[stage], 4096);
      bulk_load(stages[stage], in, 4096, &full[stage]);
    } else if (threadIdx.x == 32) {
      mbar_wait(&full[stage], lap);
      asm volatile("tcgen05.fence::after_thread_sync;");
      if (EARLY) commit(&empty[stage]);
      asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(sums),
                   "l"(describe(stages[stage], 128, 256, PLAIN)), "l"(describe(stages[stage] + 128, 128, 256, PLAIN)),
                   "r"(8 << 17 | 4 << 24), "r"(k) : "memory");
      if (!EARLY) commit(&empty[stage]);
    }
  }
}

// Tensor memory is not modelled.
__global__ void epilogue(uint32_t sums, uint32_t* out) {
  uint32_t sum;
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(sum) : "r"(sums));
  out[blockIdx.x * 32ul + threadIdx.x] = sum;
}

// Of row 5, the product reads the chunks 0 ^ 5 and 1 ^ 5. A store to another is no witness.
__global__ void swizzled(float* out, int chunk) {
  __shared__ __align__(1024) uint4 tile[512];
  float sums[16] = {};
  wgmma(sums, describe(tile, 16, 1024, SWIZZLE_128), describe(tile, 16, 1024, SWIZZLE_128));
  wgmma_commit();
  if (threadIdx.x == 7) tile[5 * 8 + (chunk ^ 5)].x = 1;
  wgmma_wait<0>();
  out[blockIdx.x * 128ul + threadIdx.x] = sums[0];
}

// The operands lie in the first 4,096 bytes, unless a descriptor has one of the two modes whose layout is not modelled.
__global__ void apart(uint32_t sums) {
  __shared__ __align__(1024) uint4 tile[512];
  if (threadIdx.x == 0) tile[511].x = 1;
  if (threadIdx.x == 32)
    asm volatile("{ .reg .pred p; setp.ne.b32 p, 0, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(sums),
                 "l"(describe(tile, 128, 256, PLAIN) | MODE), "l"(describe(tile + 128, 128, 256, PLAIN)),
                 "r"(8 << 17 | 4 << 24) : "memory");
}
