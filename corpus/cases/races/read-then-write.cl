// Each work-item reads what the one after it overwrites. Run in order, the read comes first.
// launch: global=16 local=16
// args: x[16] range 1 1; y[16] unwritten
kernel void shift_left(global const int *x, global int *y) {
    local int cells[16];
    int l = get_local_id(0);
    cells[l] = x[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    int right = l < 15 ? cells[l + 1] : 0; // expect: data-race argument=cells
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    cells[l] = right; // expect: data-race argument=cells
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = cells[l];
}
