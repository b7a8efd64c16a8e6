// A barrier does not end a copy.
// launch: global=4 local=4
// args: x[4]; out[4] unwritten
kernel void stage(global const int *x, global int *out) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, x, 4, 0); // expect: data-race argument=tile
#if !BUG
    wait_group_events(1, &copied);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)]; // expect: data-race argument=tile
#if BUG
    wait_group_events(1, &copied);
#endif
}
