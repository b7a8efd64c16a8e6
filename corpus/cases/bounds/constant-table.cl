// Months count from 1, and the program's table from 0.
// launch: global=12 local=4
// args: months[12] range 1 1; out[12] unwritten
constant int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

kernel void month_lengths(global const int *months, global int *out) {
    int i = get_global_id(0);
    out[i] = days[months[i] - !BUG]; // expect: out-of-bounds argument=days index=12 size=12 work_item=11,0,0
}
