// A scan reads and writes one array between the same two barriers.
// launch: global=32 local=32
// args: x[32] range 1 1; y[32] unwritten; sums = local 128
kernel void scan(global const int *x, global int *y, local int *sums) {
    int l = get_local_id(0);
    sums[l] = x[l];
    for (int step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int add = l >= step ? sums[l - step] : 0; // expect: data-race argument=sums
#if !BUG
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        if (l >= step)
            sums[l] += add; // expect: data-race argument=sums
    }
    y[l] = sums[l];
}
