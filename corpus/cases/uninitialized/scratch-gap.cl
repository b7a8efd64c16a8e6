// A group writes the even cells of a global scratch buffer, and reads an odd one.
// launch: global=16 local=16
// args: scratch[32] unwritten; y[16] unwritten
kernel void spread(global int *scratch, global int *y) {
    int l = get_local_id(0);
    scratch[2 * l] = l + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    y[l] = scratch[30 - 2 * l + BUG]; // expect: uninitialized-read argument=scratch
}
