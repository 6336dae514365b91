// The last sub-group has what is left of the work-group.
// flags: --block 40 --grid 1 --kernel last_lane
// expect: bounds=proved
kernel void last_lane() {
  local int flags[40];
  flags[get_sub_group_id() * get_max_sub_group_size() + get_sub_group_size() - 1] = 1;
}

// flags: --block 40 --grid 1 --kernel widest_lane
// expect: bounds=refuted@13
kernel void widest_lane() {
  local int flags[40];
  flags[(get_sub_group_id() + 1) * get_max_sub_group_size() - 1] = 1;
}

// A launch has size 1 along the axes from `work_dim` on.
// flags: --kernel flat
// expect: assert=proved
kernel void flat() { __assert(get_work_dim() == 3 || get_global_id(2) == 0); }

// flags: --kernel not_flat
// expect: assert=refuted@23
kernel void not_flat() { __assert(get_work_dim() == 3 || get_global_id(1) == 0); }

// flags: --block 32 --grid 1 --kernel copies
// expect: race=proved assuming=arguments
kernel void copies(global const int *in) {
  local int tile[32];
  event_t done = async_work_group_copy(tile, in, 32, 0);
  wait_group_events(1, &done);
}
