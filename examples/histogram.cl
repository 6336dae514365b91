// Counts bytes in local memory, and raises a flag if any of them is zero.
kernel void histogram(global const uchar *data, global uint *counts, global int *has_zero, int n) {
  local uint bins[256];
  for (int b = get_local_id(0); b < 256; b += get_local_size(0))
    bins[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int i = get_global_id(0);
  if (i < n) {
    atomic_inc(&bins[data[i]]);
    if (data[i] == 0)
      *has_zero = 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int b = get_local_id(0); b < 256; b += get_local_size(0))
    counts[256 * get_group_id(0) + b] = bins[b];
}
