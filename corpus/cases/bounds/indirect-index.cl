// A gather trusts its table, in which -1 stands for no element.
// launch: global=32 local=8
// args: from[32] range -1 1; values[40]; out[32] unwritten
kernel void gather(global const int *from, global const float *values, global float *out) {
    int i = get_global_id(0);
#if BUG
    out[i] = values[from[i]]; // expect: out-of-bounds argument=values index=-1 size=40 work_item=0,0,0
#else
    out[i] = from[i] < 0 ? 0 : values[from[i]];
#endif
}
