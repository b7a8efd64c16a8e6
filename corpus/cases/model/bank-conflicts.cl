// A column of a tile 32 wide lies in one bank, and padding spreads it over all.
// launch: global=256 local=32
// args: y[256] unwritten
// tags: quick
kernel void columns(global int *y) {
    local int tile[32][32], padded[32][33];
    int l = get_local_id(0), sum = 0;
    for (int row = 0; row < 32; row++) {
        tile[row][l] = row + l; // model: local_accesses=1/1
        padded[row][l] = row - l; // model: local_accesses=1/1
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = 0; column < 32; column++) {
        sum += tile[l][column]; // model: local_accesses=32/1 advice=bank-conflict
        sum += padded[l][column]; // model: local_accesses=1/1
    }
    y[get_global_id(0)] = sum;
}
