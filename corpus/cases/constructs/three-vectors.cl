// Vectors of three, whose fourth lane is never written.
// launch: global=16 local=8
// args: points[16]; packed[48]; out[16] unwritten; shift = 1 2 3
kernel void triples(global const float3 *points, global float *packed, global float3 *out, float3 shift) {
    local float3 tile[8];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l].x = points[i].z;
    tile[l].yz = points[i].xy;
    barrier(CLK_LOCAL_MEM_FENCE);
    float3 normal = cross(tile[7 - l], shift);
    vstore3(normal + vload3(i, packed), i, packed);
    out[i] = normal + dot(tile[l], shift) + sizeof(float3);
}
