// A maximum is kept by a test and a store, where the twin has a compare-and-swap loop.
// launch: global=16 local=16
// args: x[16] range 1 1; best[1] unwritten
void raise(volatile local uint *most, uint value) {
#if BUG
    if (*most < value) *most = value; // expect: data-race argument=most
#else
    uint seen;
    int attempts = 0;
    do
        seen = *most;
    while (seen < value && atomic_cmpxchg(most, seen, value) != seen && ++attempts < 1000);
#endif
}

kernel void maximum(global const uint *x, global uint *best) {
    local uint most;
    if (get_local_id(0) == 0)
        most = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    raise(&most, x[get_local_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        *best = most;
}
