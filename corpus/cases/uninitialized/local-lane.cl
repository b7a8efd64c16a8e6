// Three lanes are set, and the fourth is read.
// launch: global=8 local=8
// args: y[8] unwritten
kernel void lanes(global float *y) {
    local float4 points[8];
    int l = get_local_id(0);
    points[l].xyz = (float3)(l, 1, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
#if BUG
    y[l] = points[7 - l].w; // expect: uninitialized-read argument=points
#else
    y[l] = points[7 - l].z;
#endif
}
