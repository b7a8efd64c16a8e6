// The guard lets one work-item too many through.
// launch: global=128 local=32
// args: x[128]; y[100] unwritten; n = 100
// tags: quick
kernel void twice(global const float *x, global float *y, int n) {
    int i = get_global_id(0);
#if BUG
    if (i <= n)
#else
    if (i < n)
#endif
        y[i] = 2 * x[i]; // expect: out-of-bounds argument=y index=100 size=100 work_item=100,0,0
}
