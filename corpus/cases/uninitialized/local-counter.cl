// An atomic counts from whatever local memory held.
// launch: global=16 local=16
// args: total[1] unwritten
// tags: quick
kernel void count(global int *total) {
    local int counter;
#if !BUG
    if (get_local_id(0) == 0)
        counter = 0;
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counter); // expect: uninitialized-read argument=counter
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        *total = counter; // expect: uninitialized-read argument=counter
}
