// Of 256 groups, only the first and the last write to one place.
// launch: global=4096 local=16
// args: y[4096] unwritten
kernel void number(global int *y) {
    int i = get_global_id(0);
    y[i % (4096 - BUG)] = i; // expect: data-race argument=y index=0
}
