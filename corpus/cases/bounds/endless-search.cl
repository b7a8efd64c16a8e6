// A search finds nothing, and would go on for ever among the zeros that refused reads give.
// launch: global=4 local=4
// args: sums[8]; out[4] unwritten
kernel void search(global const float *sums, global int *out) {
    int i = 0;
    while (sums[i] < (BUG ? 100 : 5)) // expect: out-of-bounds argument=sums index=8 size=8
        i++;
    out[get_global_id(0)] = i;
}
