// Of 32 work-items 20 go on, and the 5 below 5 leave the helper early.
// launch: global=32 local=16
// args: y[32] constant 0
int excess(int value) {
    if (value < 5) // count: 20 int=20
        return 0; // count: 5
    return value - 5; // count: 15 int=15
}

kernel void returns(global int *y) {
    int i = get_global_id(0); // count: 32
    if (i >= 20) // count: 32 int=32
        return; // count: 12
    y[i] = excess(i); // count: 20 global_write=20*4
    if (i > 100) // count: 20 int=20
        y[i] = 1; // count: 0
}
