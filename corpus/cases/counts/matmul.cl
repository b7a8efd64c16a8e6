// 256 work-items take 2 tiles of 8 steps each.
// launch: global=16x16 local=8x8
// args: a[256] constant 1 2 3; b[256] constant 4 5; c[256] unwritten; n = 16
// tags: quick
#define TILE 8

kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1); // count: 256
    int column = get_global_id(0), row = get_global_id(1); // count: 256
    float sum = 0; // count: 256
    for (int t = 0; t < n; t += TILE) { // count: 256*3 int=256*3+256*2
        left[y][x] = a[row * n + t + x]; // count: 512 global_read=512*4 local_write=512*4 int=512*3
        right[y][x] = b[(t + y) * n + column]; // count: 512 global_read=512*4 local_write=512*4 int=512*3
        barrier(CLK_LOCAL_MEM_FENCE); // count: 512 barriers=512
        for (int k = 0; k < TILE; k++) // count: 512*9 int=512*9+512*8
            sum = mad(left[y][k], right[k][x], sum); // count: 4096 local_read=4096*8 float=4096*2
        barrier(CLK_LOCAL_MEM_FENCE); // count: 512 barriers=512
    }
    c[row * n + column] = sum; // count: 256 global_write=256*4 int=256*2
}
