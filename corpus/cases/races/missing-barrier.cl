// A tile is read backwards before everyone has filled it.
// launch: global=64 local=32
// args: x[64] range 1 1; y[64] unwritten
// allow: uninitialized-read
// tags: quick
kernel void reverse(global const int *x, global int *y) {
    local int tile[32];
    int l = get_local_id(0);
    tile[l] = x[get_global_id(0)]; // expect: data-race argument=tile
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    y[get_global_id(0)] = tile[31 - l]; // expect: data-race argument=tile
}
