// The indices of a tile that is not square are swapped.
// launch: global=8x4 local=8x4
// args: in[32]; out[32] unwritten
kernel void mirror(global const int *in, global int *out) {
    local int tile[4][8];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[y * 8 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
#if BUG
    out[y * 8 + x] = tile[7 - x][y]; // expect: out-of-bounds argument=tile
#else
    out[y * 8 + x] = tile[y][7 - x];
#endif
}
