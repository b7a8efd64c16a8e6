// x[i] is i. Only the operands that are evaluated count.
// launch: global=16 local=8
// args: x[16]; reals[16]; y[16] unwritten
kernel void guards(global const int *x, global const float *reals, global int *y) {
    int i = get_global_id(0); // count: 16
    int both = i < 10 && x[i] > 3; // count: 16 global_read=10*4 int=16+10
    int either = i < 4 || !x[i]; // count: 16 global_read=12*4 int=16
    float chosen = i < 5 ? reals[i] * 2 : reals[i] + reals[0] + 1; // count: 16 global_read=5*4+11*8 int=16 float=5+11*2
    int three = i >= 2 // count: 16 int=16
        && x[i] < 9 // count: 14 global_read=14*4 int=14
        && reals[i] > 6; // count: 7 global_read=7*4 float=7
    y[i] = both + either + three + (int)chosen; // count: 16 global_write=16*4 int=16*3
}
