// The barrier stands inside the guard.
// launch: global=32 local=16
// args: x[32]; y[32] constant 0; n = 27
// tags: quick
kernel void stage(global const int *x, global int *y, int n) {
    local int tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    if (i < n) {
        tile[l] = x[i];
#if BUG
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
#endif
    }
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (i < n)
        y[i] = tile[l];
}
