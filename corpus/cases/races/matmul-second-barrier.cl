// The next tile is loaded while others still multiply with this one.
// launch: global=16x16 local=8x8
// args: a[256] random -9 9; b[256] random -9 9; c[256] unwritten; n = 16
kernel void multiply(global const int *a, global const int *b, global int *c, int n) {
    local int left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int t = 0; t < n; t += 8) {
        left[y][x] = a[row * n + t + x], right[y][x] = b[(t + y) * n + column]; // expect: data-race
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            sum += left[y][k] * right[k][x]; // expect: data-race
#if !BUG
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    c[row * n + column] = sum;
}
