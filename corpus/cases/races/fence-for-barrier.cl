// A fence orders one work-item's accesses, and waits for nobody.
// launch: global=16 local=16
// args: x[16] range 1 1; y[16] unwritten
// allow: uninitialized-read
kernel void subtract_first(global const int *x, global int *y) {
    local int first;
    int l = get_local_id(0);
    if (l == 0)
        first = x[0]; // expect: data-race argument=first
#if BUG
    mem_fence(CLK_LOCAL_MEM_FENCE);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    y[l] = x[l] - first; // expect: data-race argument=first
}
