// Local memory is indexed by the global id, which works for the first group.
// launch: global=32 local=16
// args: x[32]; y[32] unwritten
int neighbour(local const int *tile, int i) {
    return tile[i ^ 1]; // expect: out-of-bounds argument=tile size=16
}

kernel void swap_pairs(global const int *x, global int *y) {
    local int tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = neighbour(tile, BUG ? i : l);
}
