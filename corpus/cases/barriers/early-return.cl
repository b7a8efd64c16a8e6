// Work-items past the end return before the barrier. In the twin, whole groups do.
// launch: global=48 local=16
// args: x[48]; y[48] constant 0; n = 27
kernel void stage(global const int *x, global int *y, int n) {
    local int tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    if ((BUG ? i : i - l) >= n)
        return;
    tile[l] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    y[i] = tile[l];
}
