// Halves as a format in memory, which needs no extension.
// launch: global=8 local=8
// args: in[32] range 0 0.25; out[32] constant 0; sums[8] unwritten
kernel void halves(global const half *in, global half *out, global float *sums) {
    local ushort bits[8];
    ushort own[2];
    int l = get_local_id(0);
    vstore_half(vload_half(l, in), l, (local half *)bits);
    vstore_half2_rtz(vload_half2(l, in), 0, (half *)own);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstorea_half3(vloada_half3(l, in) + vload_half3(l, in), l, out);
    sums[l] = vload_half(7 - l, (local half *)bits) + vload_half(1, (half *)own) + vload_half16(1, in).sf;
}
