// Only the first group sets a local variable, which a later one may find still in place.
// launch: global=512 local=8
// args: y[512] unwritten
kernel void scale(global int *y) {
    local int factor;
    if ((BUG ? get_global_id(0) : get_local_id(0)) == 0)
        factor = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(0)] = factor * get_global_id(0); // expect: uninitialized-read argument=factor
}
