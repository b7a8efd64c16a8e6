// The tile has room for only one of its two halo cells.
// launch: global=16 local=16
// args: x[18]; y[16] unwritten
// tags: quick
kernel void widen(global const int *x, global int *y) {
    local int tile[18 - BUG];
    int l = get_local_id(0);
    for (int k = l; k < 18; k += 16)
        tile[k] = x[k]; // expect: out-of-bounds argument=tile index=17 size=17 work_item=1,0,0
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = tile[l] + tile[l + 1];
}
