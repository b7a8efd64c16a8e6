// A count of digits has nine places for ten digits.
// launch: global=10 local=5
// args: x[10]; y[10] unwritten
// tags: quick
kernel void count_digit(global const int *x, global int *y) {
    int i = get_global_id(0);
    int seen[10 - BUG] = {0};
    seen[x[i] % 10]++; // expect: out-of-bounds argument=seen index=9 size=9 work_item=9,0,0
    y[i] = seen[x[i] / 2];
}
