// The group's leader shares a pointer through local memory, one element too far on.
// launch: global=64 local=16
// args: data[64]; out[64] unwritten
kernel void copy_blocks(global const int *data, global int *out) {
    global const int *local block;
    if (get_local_id(0) == 0)
        block = data + get_group_id(0) * 16 + BUG;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = block[get_local_id(0)]; // expect: out-of-bounds argument=data index=64 size=64 work_item=63,0,0
}
