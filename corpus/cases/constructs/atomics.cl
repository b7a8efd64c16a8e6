// Every atomic function, with results that do not depend on the order.
// launch: global=64 local=16
// args: cells[10] constant 100; real[1] constant 0
kernel void atomics(global int *cells, global float *real) {
    local uint seen;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        atomic_xchg(real, 2.5f), seen = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_or(&seen, 1u << get_local_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(cells, seen);
    atomic_sub(cells + 1, i);
    atomic_inc(&cells[2]);
    atomic_dec(&cells[3]);
    if (i < ((volatile global int *)cells)[4])
        atomic_min(&cells[4], i);
    atomic_max(&cells[5], 3 * i);
    atomic_and(&cells[6], ~(1 << i % 4));
    atomic_xor(&cells[7], i * i);
    atomic_xchg(&cells[8], 7);
    atomic_cmpxchg(&cells[9], 100, 1);
}
