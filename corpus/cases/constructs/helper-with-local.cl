// A large static helper is only ever given one local array, whose address PoCL must still replace.
// launch: global=64 local=32
// args: x[64] random 0 9; out[64] unwritten
static float3 slopes(int at, local const float *row) {
    float across = row[at + 2] - row[at] + 2 * (row[at + 6] - row[at + 4]) + row[at + 10] - row[at + 8];
    float down = row[at] - row[at + 8] + 2 * (row[at + 1] - row[at + 9]) + row[at + 2] - row[at + 10];
    return (float3)(across, down, across * down);
}

kernel void edges(global const float *x, global float *out) {
    local float row[64];
    int l = get_local_id(0);
    row[l] = row[32 + l] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = slopes(l, row).z;
    if (l < 8)
        sum += slopes(l + 3, row).x + slopes(l + 40, row).y;
    out[get_global_id(0)] = sum + slopes(31 - l, row).x;
}
