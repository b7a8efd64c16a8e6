// The edges of a tile are loaded but not its corners, which a diagonal tap reads.
// launch: global=4x4 local=4x4
// args: in[25]; out[16] unwritten
kernel void diagonal(global const int *in, global int *out) {
    local int tile[5][5];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[y * 5 + x];
    if (x == 3)
        tile[y][4] = in[y * 5 + 4];
    if (y == 3)
        tile[4][x] = in[20 + x];
    if (!BUG && x == 3 && y == 3)
        tile[4][4] = in[24];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 4 + x] = tile[y + 1][x + 1] - tile[y][x]; // expect: uninitialized-read argument=tile work_item=3,3,0
}
