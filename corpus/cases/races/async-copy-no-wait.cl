// A tile is read before its copy is waited for.
// launch: global=32 local=16
// args: x[32] range 1 1; y[32] unwritten
// allow: uninitialized-read
kernel void reverse(global const int *x, global int *y) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, x + 16 * get_group_id(0), 16, 0); // expect: data-race argument=tile
#if !BUG
    wait_group_events(1, &copied);
#endif
    y[get_global_id(0)] = tile[15 - get_local_id(0)]; // expect: data-race argument=tile
#if BUG
    wait_group_events(1, &copied);
#endif
}
