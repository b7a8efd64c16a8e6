// Several work-items set one flag, which is harmless only if they agree on the value.
// launch: global=64 local=16
// args: x[64]; found[1] constant 0
kernel void any_multiple(global const int *x, global int *found) {
    int i = get_global_id(0);
    if (x[i] % 10 == 3)
        *found = BUG ? i : 1; // expect: data-race argument=found
}
