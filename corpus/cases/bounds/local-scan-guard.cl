// A scan's guard is too weak by one, so it reads before its array.
// launch: global=16 local=16
// args: x[16]; y[16] unwritten
kernel void scan(global const int *x, global int *y) {
    local int before[16], sums[16];
    int l = get_local_id(0);
    before[l] = sums[l] = x[l];
    for (int step = 1; step < 16; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int add = l >= step - BUG ? sums[l - step] : 0; // expect: out-of-bounds argument=sums index=-1 size=16
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[l] += add;
    }
    y[l] = sums[l] - before[l];
}
