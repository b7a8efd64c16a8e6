// Only one case has a barrier, and the twin switches on a value that the group shares.
// launch: global=24 local=8
// args: modes[24] constant 0 1 2; y[24] unwritten
kernel void by_mode(global const int *modes, global int *y) {
    int i = get_global_id(0), value = i;
    switch (modes[BUG ? i : get_group_id(0)]) {
    case 0:
        value += 100;
        break;
    case 1:
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
        value *= 2;
        break;
    default:
        value = -value;
    }
    y[i] = value;
}
