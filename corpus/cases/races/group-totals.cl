// Each group's leader adds to one total without an atomic.
// launch: global=64 local=16
// args: total[1] constant 0
kernel void count_groups(global int *total) {
    if (get_local_id(0) == 0)
#if BUG
        *total += get_group_id(0) + 1; // expect: data-race argument=total index=0
#else
        atomic_add(total, get_group_id(0) + 1);
#endif
}
