// The edges of a tile are filled under guards, and one lands on an inner cell.
// launch: global=32 local=16
// args: x[34] range 1 1; y[32] unwritten
// allow: uninitialized-read
kernel void blur(global const int *x, global int *y) {
    local int tile[18];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l + 1] = x[i + 1]; // expect: data-race argument=tile index=16
    if (l == 0)
        tile[0] = x[i];
    if (l == 1)
        tile[17 - BUG] = x[i + 16]; // expect: data-race argument=tile index=16
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = tile[l] + tile[l + 1] + tile[l + 2];
}
