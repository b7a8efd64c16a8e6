// The two halves of a condition are in the wrong order.
// launch: global=64 local=32
// args: keys[63]; hits[64] constant 0; n = 63
kernel void find_odd(global const int *keys, global int *hits, int n) {
    int i = get_global_id(0);
#if BUG
    if ((keys[i] & 1) && i < n) // expect: out-of-bounds argument=keys index=63 size=63 work_item=63,0,0
#else
    if (i < n && (keys[i] & 1))
#endif
        hits[i] = 1;
}
