// A kernel is also a helper, and another is not launched at all.
// launch: global=16 local=8
// args: x[16]; y[16] unwritten; scratch = local 32
kernel void not_launched(global int *x) {
    local int unused[4];
    x[-1] = unused[9];
}

kernel void reverse(global const int *from, global int *to, local int *scratch) {
    scratch[get_local_id(0)] = from[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[get_global_id(0)] = scratch[7 - get_local_id(0)] + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void there_and_back(global int *x, global int *y, local int *scratch) {
    reverse(x, y, scratch);
    reverse(y, x, scratch);
}
