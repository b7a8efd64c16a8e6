// A loop that strides by the group's size makes one trip more for some.
// launch: global=16 local=16
// args: x[48]; y[16] unwritten; n = 40
kernel void sum_columns(global const int *x, global int *y, int n) {
    int l = get_local_id(0), sum = 0;
    for (int start = 0; start + (BUG ? l : 0) < n; start += 16) {
        sum += x[start + l];
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    }
    y[l] = sum;
}
