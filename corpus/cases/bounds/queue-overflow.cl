// Slots are handed out by an atomic counter, with no test of the capacity.
// launch: global=64 local=16
// args: tail[1] constant 0; queue[31] constant 0; capacity = 31
kernel void enqueue_odd(global int *tail, global int *queue, int capacity) {
    if (get_global_id(0) & 1) {
        int slot = atomic_add(tail, 1);
        if (BUG || slot < capacity)
            queue[slot] = slot + 1; // expect: out-of-bounds argument=queue index=31 size=31
    }
}
