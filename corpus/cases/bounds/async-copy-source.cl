// The last group copies a whole tile from a buffer that ends sooner.
// launch: global=64 local=16
// args: x[60]; y[64] constant 0; n = 60
// allow: uninitialized-read
kernel void stage(global const float *x, global float *y, int n) {
    local float tile[16];
    int start = get_group_id(0) * 16, l = get_local_id(0);
    int count = BUG ? 16 : min(16, n - start);
    event_t copied = async_work_group_copy(tile, x + start, count, 0); // expect: out-of-bounds argument=x
    wait_group_events(1, &copied);
    if (start + l < n)
        y[start + l] = tile[l];
}
