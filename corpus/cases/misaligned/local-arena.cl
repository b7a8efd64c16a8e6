// Longs are carved out of local memory just after an int.
// launch: global=8 local=8
// args: x[8]; y[8] unwritten
kernel void carve(global const long *x, global long *y) {
    local long arena[10];
    local int *header = (local int *)arena;
    local long *values = (local long *)(header + (BUG ? 1 : 2));
    int l = get_local_id(0);
    values[l] = x[l]; // expect: misaligned argument=arena
    barrier(CLK_LOCAL_MEM_FENCE);
    y[l] = values[7 - l]; // expect: misaligned argument=arena
}
