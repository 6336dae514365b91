// Order between blocks. The faulty twins differ in one number.
#include "sm90.h"

INLINE int draw(int* counter) {
  int ticket;
  asm volatile("fence.acq_rel.gpu; atom.relaxed.gpu.add.s32 %0, [%1], 1; fence.acq_rel.gpu;" : "=r"(ticket) : "l"(counter) : "memory");
  return ticket;
}

// flags: --kernel split_k --block 32 --only race --assume 'zeroed(done) && grid.x <= 4096' --arg last=3
// expect: race=proved
// flags: --kernel split_k --block 32 --only race --assume 'zeroed(done) && grid.x <= 4096' --arg last=2
// expect: race=refuted@17,23
__global__ void split_k(float* partial, int* done, float* out, int last) {
  __shared__ bool is_last;
  unsigned tile = blockIdx.x / 4;
  partial[blockIdx.x * 32 + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) is_last = draw(&done[tile]) == last;
  __syncthreads();
  if (!is_last) return;
  float sum = 0;
  for (int part = 0; part < 4; part++) sum += partial[(tile * 4 + part) * 32 + threadIdx.x];
  out[tile * 32 + threadIdx.x] = sum;
}

INLINE void grid_barrier(int* count, int target) {
  __syncthreads();
  if (threadIdx.x == 0) {
    draw(count);
    while (load_acquire(count) < target) {}
  }
  __syncthreads();
}

// flags: --kernel jacobi --block 32 --only race --assume 'zeroed(count) && grid.x <= 128 && steps <= 1000000' --arg spare=0
// expect: race=proved
// flags: --kernel jacobi --block 32 --only race --assume 'zeroed(count) && grid.x <= 128 && steps <= 1000000' --arg spare=1
// expect: race=refuted@44,46
__global__ void jacobi(float* cells, int* count, int steps, int spare) {
  int own = blockIdx.x * 32 + threadIdx.x, blocks = gridDim.x;
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    float next = cells[own + 1];
    grid_barrier(count, blocks * (2 * step + 1) - spare);
    cells[own] = next;
    grid_barrier(count, blocks * (2 * step + 2));
  }
}

// flags: --kernel chain --block 32 --only race --assume 'zeroed(ready)' --arg back=1
// expect: race=proved
// flags: --kernel chain --block 32 --only race --assume 'zeroed(ready)' --arg back=2
// expect: race=refuted@61
__global__ void chain(float* total, int* ready, int back) {
  if (threadIdx.x == 0 && blockIdx.x >= back) {
    while (atomicAdd(&ready[blockIdx.x - back], 0) == 0) {}
    __threadfence();
  }
  __syncthreads();
  total[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(&ready[blockIdx.x], 1);
  }
}

// What was loaded before a handover says nothing of what is loaded after it.
// flags: --kernel reloaded --block 1 --grid 2 --only race,bounds --assume 'zeroed(flags)' --timeout 5
// expect: race=proved bounds=unknown
__global__ void reloaded(int* index, int* flags) {
  __shared__ volatile int tile[4];
  if (blockIdx.x == 1) {
    while (load_acquire(&flags[0]) == 0) {}
    *index = 9;
    store_release(&flags[1], 1);
  } else if (unsigned(*(volatile int*)index) < 4) {
    store_release(&flags[0], 1);
    while (load_acquire(&flags[1]) == 0) {}
    tile[*(volatile int*)index] = 1;
  }
}
