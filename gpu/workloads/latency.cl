// One warp of each group works for long before the second barrier, so the others wait there.
__kernel void waits(__global const float *in, __global float *out) {
    __local float staged[256];
    int own = get_local_id(1) * 16 + get_local_id(0);
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    float value = in[32 * i]; // site: global
    staged[own] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value += staged[255 - own]; // site: local
    barrier(CLK_LOCAL_MEM_FENCE); // site: even
    if (own < 32)
        for (int k = 0; k < 20000; k++)
            value = value * 0.999f + 1;
    staged[own] = value;
    barrier(CLK_LOCAL_MEM_FENCE); // site: uneven
    out[i] = staged[own % 32];
}
