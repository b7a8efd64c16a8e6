// Each of the four remainders has 4 work-items, and case 0 falls through.
// launch: global=16 local=8
// args: y[16] unwritten
kernel void cases(global int *y) {
    int i = get_global_id(0), value = 0; // count: 16
    switch (i % 4) { // count: 16 int=16
    case 0:
        value += 1; // count: 4 int=4
    case 1:
        value += 2; // count: 8 int=8
        break; // count: 8
    case 7:
        value = 9; // count: 0
        break; // count: 0
    default:
        value = i << 1; // count: 8 int=8
    }
    y[i] = value; // count: 16 global_write=16*4
}
