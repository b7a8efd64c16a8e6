// Bins in local memory are counted without an atomic.
// launch: global=64 local=32
// args: x[64] random 0 7; bins[8] constant 0
kernel void histogram(global const int *x, global int *bins) {
    local int counts[8];
    int l = get_local_id(0);
    if (l < 8)
        counts[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#if BUG
    counts[x[get_global_id(0)]]++; // expect: data-race argument=counts
#else
    atomic_inc(&counts[x[get_global_id(0)]]);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 8)
        atomic_add(&bins[l], counts[l]);
}
