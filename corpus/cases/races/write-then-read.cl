// Each work-item reads what the one before it writes. Run in order, the write comes first.
// launch: global=16 local=16
// args: y[16] unwritten
kernel void from_left(global int *y) {
    local int cells[16];
    int l = get_local_id(0);
    cells[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[l] = l + 1; // expect: data-race argument=cells
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    y[l] = l > 0 ? cells[l - 1] : 0; // expect: data-race argument=cells
}
