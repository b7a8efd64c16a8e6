// A helper is right alone, but its second call overwrites what the first still reads.
// launch: global=16 local=16
// args: x[16] range 1 1; y[16] unwritten
int broadcast(local int *slot, int value, int from) {
    if (get_local_id(0) == from)
        *slot = value; // expect: data-race argument=slot
    barrier(CLK_LOCAL_MEM_FENCE);
    int shared = *slot; // expect: data-race argument=slot
#if !BUG
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return shared;
}

kernel void span(global const int *x, global int *y) {
    local int slot;
    int mine = x[get_local_id(0)];
    int first = broadcast(&slot, mine, 0);
    y[get_local_id(0)] = broadcast(&slot, mine, 15) - first;
}
