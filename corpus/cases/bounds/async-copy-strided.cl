// A column is written with the wrong stride.
// launch: global=8 local=8
// args: matrix[64] constant 0
kernel void set_column(global int *matrix) {
    local int column[8];
    column[get_local_id(0)] = get_local_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(matrix + 3, column, 8, 8 + BUG, 0); // expect: out-of-bounds argument=matrix
    wait_group_events(1, &copied);
}
