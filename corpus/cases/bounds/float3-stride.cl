// Packed triples are indexed as float3, which takes 16 bytes.
// launch: global=16 local=8
// args: packed[48]; heights[16] unwritten
kernel void height(global const float *packed, global float *heights) {
    int i = get_global_id(0);
#if BUG
    float3 point = ((global const float3 *)packed)[i]; // expect: out-of-bounds argument=packed
#else
    float3 point = vload3(i, packed);
#endif
    heights[i] = point.z;
}
