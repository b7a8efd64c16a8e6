// Rows of six floats are written as float4, which suits only every other row.
// launch: global=2 local=2
// args: rows[12] constant 0
kernel void set_rows(global float *rows) {
    global float *row = rows + 6 * get_global_id(0);
#if BUG
    *(global float4 *)row = (float4)(1, 2, 3, 4); // expect: misaligned argument=rows work_item=1,0,0
#else
    vstore4((float4)(1, 2, 3, 4), 0, row);
#endif
}
