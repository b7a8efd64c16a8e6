// A count is read while others still add to it.
// launch: global=32 local=32
// args: x[32]; odd[1] unwritten
kernel void count_odd(global const int *x, global int *odd) {
    local int count;
    int l = get_local_id(0);
    if (l == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x[l] & 1)
        atomic_inc(&count); // expect: data-race argument=count
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (l == 0)
        *odd = count; // expect: data-race argument=count
}
