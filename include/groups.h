// Cooperative groups: the grid, the block, and tiles of a warp.
#pragma once

__RADDLE_EXTERN void __raddle_sync_grid();

namespace cooperative_groups {

// The fields are constants wherever a group is made, so the tests on them fold away.
class thread_group {
protected:
  enum Kind { grid, block, tile } kind;
  unsigned width;
  __RADDLE_INLINE thread_group(Kind kind, unsigned width = 0) : kind(kind), width(width) {}
  static __RADDLE_INLINE unsigned in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
  static __RADDLE_INLINE unsigned per_block() { return blockDim.x * blockDim.y * blockDim.z; }
  __RADDLE_INLINE unsigned first_lane() const { return in_block() % warpSize / width * width; }
  __RADDLE_INLINE __raddle_lanes lanes() const {
    return width == warpSize ? ~__raddle_lanes() : ((__raddle_lanes(1) << width) - 1) << first_lane();
  }
  friend __device__ thread_group tiled_partition(const thread_group &, unsigned);

public:
  static __RADDLE_INLINE unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + (unsigned long long)gridDim.y * blockIdx.z);
  }
  static __RADDLE_INLINE unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
  __RADDLE_INLINE unsigned long long thread_rank() const {
    return kind == grid ? block_rank() * per_block() + in_block() : kind == block ? in_block() : in_block() % width;
  }
  __RADDLE_INLINE unsigned long long size() const {
    return kind == grid ? num_blocks() * per_block() : kind == block ? per_block() : width;
  }
  __RADDLE_INLINE unsigned long long num_threads() const { return size(); }
  __RADDLE_INLINE void sync() const {
    if (kind == grid) __raddle_sync_grid();
    else if (kind == block) __syncthreads();
    else __syncwarp(lanes());
  }
};

struct grid_group : thread_group {
  __RADDLE_INLINE grid_group() : thread_group(grid) {}
  static __RADDLE_INLINE bool is_valid() { return true; }
  static __RADDLE_INLINE dim3 block_index() { return blockIdx; }
  static __RADDLE_INLINE dim3 dim_blocks() { return gridDim; }
  static __RADDLE_INLINE dim3 group_dim() { return gridDim; }
};

struct thread_block : thread_group {
  __RADDLE_INLINE thread_block() : thread_group(block) {}
  static __RADDLE_INLINE void sync() { __syncthreads(); }
  static __RADDLE_INLINE unsigned thread_rank() { return in_block(); }
  static __RADDLE_INLINE unsigned size() { return per_block(); }
  static __RADDLE_INLINE unsigned num_threads() { return per_block(); }
  static __RADDLE_INLINE dim3 group_index() { return blockIdx; }
  static __RADDLE_INLINE dim3 thread_index() { return threadIdx; }
  static __RADDLE_INLINE dim3 dim_threads() { return blockDim; }
  static __RADDLE_INLINE dim3 group_dim() { return blockDim; }
};

// A tile shuffles structs too, a word at a time.
#define __RADDLE_TILE_SHUFFLE(name)                                                  \
  template <class T> __RADDLE_INLINE T name(T value, int lane) const {               \
    if constexpr (__is_class(T)) {                                                   \
      int words[(sizeof value + 3) / 4] = {};                                        \
      __builtin_memcpy(words, &value, sizeof value);                                 \
      for (unsigned i = 0; i < sizeof words / 4; i++) words[i] = name(words[i], lane); \
      __builtin_memcpy(&value, words, sizeof value);                                 \
      return value;                                                                  \
    } else {                                                                         \
      return __##name##_sync(lanes(), value, lane, N);                               \
    }                                                                                \
  }

template <unsigned N, class Parent = void> struct thread_block_tile : thread_group {
  static_assert(N <= warpSize, "raddle's own headers have no tile that is wider than a warp");
  unsigned rank_in_parent, parent_size;
  __RADDLE_INLINE thread_block_tile(unsigned rank, unsigned size) : thread_group(tile, N), rank_in_parent(rank), parent_size(size) {}
  template <class Other> __RADDLE_INLINE thread_block_tile(const thread_block_tile<N, Other> &same)
      : thread_block_tile(same.rank_in_parent, same.parent_size) {}

  static __RADDLE_INLINE unsigned thread_rank() { return in_block() % N; }
  static __RADDLE_INLINE constexpr unsigned size() { return N; }
  static __RADDLE_INLINE constexpr unsigned num_threads() { return N; }
  __RADDLE_INLINE unsigned meta_group_rank() const { return rank_in_parent / N; }
  __RADDLE_INLINE unsigned meta_group_size() const { return (parent_size + N - 1) / N; }
  __RADDLE_TILE_SHUFFLE(shfl) __RADDLE_TILE_SHUFFLE(shfl_up) __RADDLE_TILE_SHUFFLE(shfl_down) __RADDLE_TILE_SHUFFLE(shfl_xor)
  __RADDLE_INLINE int any(int holds) const { return __any_sync(lanes(), holds); }
  __RADDLE_INLINE int all(int holds) const { return __all_sync(lanes(), holds); }
  __RADDLE_INLINE __raddle_lanes ballot(int holds) const { return __ballot_sync(lanes(), holds) >> first_lane(); }
};

__RADDLE_INLINE grid_group this_grid() { return {}; }
__RADDLE_INLINE thread_block this_thread_block() { return {}; }
template <unsigned N, class Parent> __RADDLE_INLINE thread_block_tile<N, Parent> tiled_partition(const Parent &parent) {
  return {(unsigned)parent.thread_rank(), (unsigned)parent.size()};
}
__RADDLE_INLINE thread_group tiled_partition(const thread_group &, unsigned width) { return {thread_group::tile, width}; }
template <class Group> __RADDLE_INLINE void sync(const Group &group) { group.sync(); }
template <class Group> __RADDLE_INLINE void synchronize(const Group &group) { group.sync(); }

#define __RADDLE_COMBINER(name, result) \
  template <class T> struct name { __RADDLE_INLINE T operator()(T a, T b) const { return result; } };
__RADDLE_COMBINER(plus, a + b) __RADDLE_COMBINER(less, b < a ? b : a) __RADDLE_COMBINER(greater, a < b ? b : a)
__RADDLE_COMBINER(bit_and, a & b) __RADDLE_COMBINER(bit_or, a | b) __RADDLE_COMBINER(bit_xor, a ^ b)

template <class Tile, class T, class Combine> __RADDLE_INLINE T reduce(const Tile &tile, T value, Combine combine) {
  for (int distance = tile.size() / 2; distance > 0; distance /= 2) value = combine(value, tile.shfl_xor(value, distance));
  return value;
}

template <class Tile, class T, class Combine = plus<T>>
__RADDLE_INLINE T inclusive_scan(const Tile &tile, T value, Combine combine = {}) {
  for (int distance = 1; distance < tile.size(); distance *= 2) {
    T earlier = tile.shfl_up(value, distance);
    if (tile.thread_rank() >= distance) value = combine(earlier, value);
  }
  return value;
}

} // namespace cooperative_groups
