// Two of 8 work-items jump over a loop that the others run 3 times.
// launch: global=8 local=4
// args: y[8] unwritten
kernel void jumps(global int *y) {
    int i = get_global_id(0), rounds = 0; // count: 8
    if (i < 2) // count: 8 int=8
        goto done; // count: 2
again:
    rounds++; // count: 6*3 int=6*3
    if (rounds < 3) // count: 6*3 int=6*3
        goto again; // count: 6*2
    rounds *= i; // count: 6 int=6
done:
    y[i] = rounds; // count: 8 global_write=8*4
}
