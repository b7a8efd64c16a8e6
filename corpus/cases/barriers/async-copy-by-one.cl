// Only the leader starts a copy that the whole group must start.
// launch: global=16 local=16
// args: x[16]; y[16] unwritten
// allow: uninitialized-read data-race
kernel void stage(global const int *x, global int *y) {
    local int tile[16];
#if BUG
    if (get_local_id(0) == 0)
#endif
    {
        event_t copied = async_work_group_copy(tile, x, 16, 0); // expect: barrier-divergence
        wait_group_events(1, &copied); // expect: barrier-divergence
    }
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    y[get_local_id(0)] = tile[get_local_id(0)];
}
