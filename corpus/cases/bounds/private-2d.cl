// A loop over a 3 x 3 matrix runs over four rows.
// launch: global=4 local=2
// args: x[4]; y[4] unwritten; rows = 3
kernel void column_sum(global const float *x, global float *y, int rows) {
    int i = get_global_id(0);
    float m[3][3] = {{1, 2, 3}, {4, x[i], 6}, {7, 8, 9}};
    float sum = 0;
    for (int row = 0; row < rows + BUG; row++)
        sum += m[row][1]; // expect: out-of-bounds argument=m
    y[i] = sum;
}
