// A tile is copied out before everyone has written to it.
// launch: global=32 local=16
// args: y[32] unwritten
// allow: uninitialized-read
kernel void squares(global int *y) {
    local int tile[16];
    int i = get_global_id(0);
    tile[15 - get_local_id(0)] = i * i + 1; // expect: data-race argument=tile
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    event_t copied = async_work_group_copy(y + 16 * get_group_id(0), tile, 16, 0); // expect: data-race argument=tile
    wait_group_events(1, &copied);
}
