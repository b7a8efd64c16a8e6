// && skips the call that holds the barrier.
// launch: global=16 local=16
// args: x[16]; y[16] unwritten
bool is_odd_after_all(int value) {
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    return value & 1;
}

kernel void large_and_odd(global const int *x, global int *y) {
    int l = get_local_id(0);
#if BUG
    y[l] = x[l] > 4 && is_odd_after_all(x[l]);
#else
    y[l] = is_odd_after_all(x[l]) && x[l] > 4;
#endif
}
