// A float is added by compare-and-swap, but one work-item stores its sum directly.
// launch: global=16 local=8
// args: x[16] range 1 1; total[1] constant 0
// tags: quick
kernel void sum(global const float *x, global float *total) {
    int i = get_global_id(0);
#if BUG
    if (i == 5) {
        *total = x[i] + 0.5f; // expect: data-race argument=total
        return;
    }
#endif
    float seen = *total; // expect: data-race argument=total
    for (int attempt = 0; attempt < 1000; attempt++) {
        int was = atomic_cmpxchg((volatile global int *)total, as_int(seen), as_int(seen + x[i])); // expect: data-race argument=total
        if (was == as_int(seen))
            break;
        seen = as_float(was);
    }
}
