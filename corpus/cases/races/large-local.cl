// The tile is so large that its shadow must lie in global memory, which the groups take turns to use.
// launch: global=38400 local=64
// args: y[38400] unwritten
// allow: uninitialized-read
// tags: long
kernel void mirror(global int *y) {
    local uchar tile[30000];
    int l = get_local_id(0);
    tile[l * 400] = get_group_id(0) + l; // expect: data-race argument=tile
    if (!BUG || get_group_id(0) != 599)
        barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(0)] = tile[(63 - l) * 400]; // expect: data-race argument=tile
}
