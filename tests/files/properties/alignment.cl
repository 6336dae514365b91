// flags: --kernel halves --block 4 --arg step=4
// expect: alignment=proved
// flags: --kernel halves --block 4 --arg step=1
// expect: alignment=refuted@10
// flags: --kernel staged --block 4 --arg first=4
// expect: alignment=proved
// flags: --kernel staged --block 4 --arg first=1
// expect: alignment=refuted@15
kernel void halves(global half* p, int step) {
  vstorea_half4((float4)(0), 0, p + step * get_local_id(0));
}

kernel void staged(global float* p, int first) {
  local float4 tile[4];
  event_t copied = async_work_group_copy(tile, (global float4*)(p + first), 4, 0);
  wait_group_events(1, &copied);
}
