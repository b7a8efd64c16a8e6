// A warp's 32 lanes side by side take as many sectors as their bytes fill.
// launch: global=1024 local=128
// args: bytes[1024] constant 1; x[1024]; quads[1024]; y[1024] unwritten
kernel void side_by_side(global const uchar *bytes, global const float *x, global const float4 *quads, global float *y) {
    int i = get_global_id(0); // model: active_lanes=32
    float sum = bytes[i]; // model: global_reads=1/1
    sum += x[i]; // model: global_reads=4/4
    sum += x[i ^ 31]; // model: global_reads=4/4
    sum += x[7]; // model: global_reads=1
    float4 quad = quads[i]; // model: global_reads=16/16
    y[i] = sum + quad.x + quad.w; // model: global_writes=4/4
}
