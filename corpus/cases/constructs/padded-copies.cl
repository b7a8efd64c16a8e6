// A copy of vectors of three, whose padding nobody wrote, and one half that all store alike.
// launch: global=4 local=4
// args: out[4] constant 0; flag[4] of ushort constant 0
kernel void padded(global float3 *out, global half *flag) {
    local float3 tile[4];
    tile[get_local_id(0)] = (float3)(1, 2, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out, tile, 4, 0);
    wait_group_events(1, &copied);
    vstore_half(1.0f, 0, flag);
}
