// vloada_half4 needs the alignment of a half4, and vload_half4 only that of a half.
// launch: global=4 local=4
// args: samples[20]; out[4] unwritten
kernel void widen(global const half *samples, global float4 *out) {
    int i = get_global_id(0);
#if BUG
    out[i] = vloada_half4(i, samples + 1); // expect: misaligned argument=samples
#else
    out[i] = vload_half4(i, samples + 1);
#endif
}
