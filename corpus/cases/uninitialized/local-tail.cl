// Work-items past the end leave their cells unset, and the sum reads them.
// launch: global=32 local=16
// args: x[31]; sums[2] unwritten; n = 31
// tags: quick
kernel void sum_blocks(global const int *x, global int *sums, int n) {
    local int cells[16];
    int i = get_global_id(0), l = get_local_id(0);
    if (i < n)
        cells[l] = x[i];
#if !BUG
    else
        cells[l] = 0;
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 0) {
        int sum = 0;
        for (int k = 0; k < 16; k++)
            sum += cells[k]; // expect: uninitialized-read argument=cells index=15 work_item=16,0,0
        sums[get_group_id(0)] = sum;
    }
}
