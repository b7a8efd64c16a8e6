// The barrier orders global memory, and the data is local.
// launch: global=32 local=32
// args: x[32] range 1 1; y[32] unwritten
kernel void rotate_left(global const int *x, global int *y) {
    local int tile[32];
    int l = get_local_id(0);
    tile[l] = x[l]; // expect: data-race argument=tile
    barrier(BUG ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    y[l] = tile[(l + 1) % 32]; // expect: data-race argument=tile
}
