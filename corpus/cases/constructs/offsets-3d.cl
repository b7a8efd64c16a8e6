// Every work-item function keeps its value in a 3D range with an offset and odd sizes.
// launch: global=6x10x3 local=3x5x1 offset=7x100x2
// args: out[180] unwritten
kernel void ids(global uint4 *out) {
    uint4 id = (uint4)(0, 0, 0, get_work_dim());
    size_t flat = 0;
    for (int d = 2; d >= 0; d--) {
        flat = flat * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        id.x = id.x * 128 + get_global_id(d);
        id.y = id.y * 128 + get_local_id(d) * 8 + get_local_size(d);
        id.z = id.z * 128 + get_group_id(d) * 8 + get_num_groups(d);
    }
    out[flat] = id;
}
