// Conditions that the compiler decides: around barriers, and with a division by zero in a dead arm.
// launch: global=4 local=4
// args: out[4] constant 0
#define WIDE 2
#define PARTS 0

int add(global int *out, int value) {
    barrier(CLK_LOCAL_MEM_FENCE);
    return out[get_global_id(0)] += value;
}

kernel void decided(global int *out) {
    const int length = PARTS ? 8 / PARTS : 1;
    int sums[length];
    sums[0] = WIDE > 4 ? add(out, 100) : add(out, 1);
    if (out[get_global_id(0)] >= 0)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += sums[0];
}
