// The mean of a cluster with no members.
// launch: global=8 local=4
// args: sums[8] range 10 10; counts[8] constant 2 5 1 4 3 0 2 1; means[8] unwritten
// tags: quick
kernel void mean(global const int *sums, global const int *counts, global int *means) {
    int i = get_global_id(0);
#if BUG
    means[i] = sums[i] / counts[i]; // expect: division-by-zero work_item=5,0,0
#else
    means[i] = counts[i] ? sums[i] / counts[i] : 0;
#endif
}
