// A pointer walks one step past the end of the last row.
// launch: global=16 local=8
// args: rows[128]; sums[16] unwritten
kernel void row_sums(global const int *rows, global int *sums) {
    global const int *p = rows + 8 * get_global_id(0), *end = p + 8;
    int sum = 0;
#if BUG
    while (p <= end)
#else
    while (p < end)
#endif
        sum += *p++; // expect: out-of-bounds argument=rows index=128 size=128 work_item=15,0,0
    sums[get_global_id(0)] = sum;
}
