// A copy brings one element fewer than is read.
// launch: global=16 local=16
// args: x[16]; y[16] unwritten
kernel void stage(global const int *x, global int *y) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, x, 16 - BUG, 0);
    wait_group_events(1, &copied);
    y[get_local_id(0)] = tile[get_local_id(0)]; // expect: uninitialized-read argument=tile index=15 work_item=15,0,0
}
