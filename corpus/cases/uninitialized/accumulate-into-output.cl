// A sum is added to a buffer that nothing has written.
// launch: global=16 local=8
// args: x[64]; sums[16] unwritten
// tags: quick
kernel void row_sums(global const int *x, global int *sums) {
    int i = get_global_id(0);
#if !BUG
    sums[i] = 0;
#endif
    for (int k = 0; k < 4; k++)
        sums[i] += x[4 * i + k]; // expect: uninitialized-read argument=sums
}
