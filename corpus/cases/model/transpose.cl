// A warp is two rows of 16. It reads 2 runs of 64 bytes, and writes 16 of 8 bytes.
// launch: global=64x64 local=16x16
// args: in[4096]; out[4096] unwritten
kernel void transpose(global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1);
    float value = in[y * 64 + x]; // model: global_reads=4/4
    out[x * 64 + y] = value; // model: global_writes=16/4 advice=uncoalesced
}
