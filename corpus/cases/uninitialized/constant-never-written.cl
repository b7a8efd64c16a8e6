// Of two tables in constant memory, the one that was never uploaded is read.
// launch: global=8 local=4
// args: old_table[8]; new_table[8] unwritten; y[8] unwritten
kernel void look_up(constant int *old_table, constant int *new_table, global int *y) {
    constant int *table = BUG ? new_table : old_table;
    y[get_global_id(0)] = table[get_global_id(0)]; // expect: uninitialized-read argument=new_table
}
