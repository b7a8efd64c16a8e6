// Two tiles take turns, with chained events and a strided copy.
// launch: global=16 local=8
// args: x[64]; y[16] unwritten
kernel void pipeline(global const int2 *x, global int2 *y) {
    local int2 tiles[2][8], sums[8];
    int l = get_local_id(0);
    global const int2 *mine = x + 32 * get_group_id(0);
    int2 sum = 0;
    event_t copied = async_work_group_copy(tiles[0], mine, 4, 0);
    copied = async_work_group_copy(&tiles[0][4], mine + 4, 4, copied);
    for (int t = 0; t < 3; t++) {
        wait_group_events(1, &copied);
        barrier(CLK_LOCAL_MEM_FENCE);
        copied = async_work_group_strided_copy(tiles[~t & 1], mine + t, 8, 4, 0);
        sum += tiles[t & 1][7 - l];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    wait_group_events(1, &copied);
    sums[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t stored = async_work_group_strided_copy(y + get_group_id(0), sums, 8, 2, 0);
    wait_group_events(1, &stored);
}
