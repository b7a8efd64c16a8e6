// One work-item clears a counter that other groups already add to.
// launch: global=64 local=16
// args: counter[1] constant 0
kernel void count(global int *counter) {
#if BUG
    if (get_global_id(0) == 0)
        *counter = 100; // expect: data-race argument=counter
#endif
    atomic_inc(counter); // expect: data-race argument=counter
}
