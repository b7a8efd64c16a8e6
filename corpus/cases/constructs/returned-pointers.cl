// Helpers return pointers into each space, and the calls are assigned to.
// launch: global=8 local=8
// args: a[8]; b[8] range 7 -1; table[4]
global int *larger(global int *a, global int *b) {
    return *a > *b ? a : b;
}

local int *cell(local int (*rows)[4], int i) {
    return &rows[i / 4][i % 4];
}

constant int *last(constant int *table) {
    return table + 3;
}

int *second(int *pair) {
    return pair + 1;
}

kernel void returned(global int *a, global int *b, constant int *table) {
    local int rows[2][4];
    int l = get_local_id(0), pair[2] = {1, 2};
    *cell(rows, l) = last(table)[-(l & 3)];
    barrier(CLK_LOCAL_MEM_FENCE);
    ++*second(pair);
    *larger(a + l, b + l) += *cell(rows, 7 - l) * pair[1];
}
