// A backward difference forgets the left edge.
// launch: global=64 local=16
// args: x[64]; slope[64] unwritten
kernel void difference(global const int *x, global int *slope) {
    int i = get_global_id(0);
#if BUG
    int left = i - 1;
#else
    int left = max(i - 1, 0);
#endif
    slope[i] = x[i] - x[left]; // expect: out-of-bounds argument=x index=-1 size=64 work_item=0,0,0
}
