// An unsigned index wraps round, so the test for the edge is always true.
// launch: global=64 local=16
// args: x[64]; y[64] unwritten
kernel void shift(global const int *x, global int *y) {
    uint i = get_global_id(0);
    int value = 0;
#if BUG
    if (i - 1 >= 0)
#else
    if (i >= 1)
#endif
        value = x[i - 1]; // expect: out-of-bounds argument=x index=4294967295 size=64 work_item=0,0,0
    y[i] = value;
}
